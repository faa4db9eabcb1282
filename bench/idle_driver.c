/* Launches that do nothing, so that all of their time under caulk is caulk's. */
int cuLaunchKernel(void);
void vkCmdDispatch(void);

int cuLaunchKernel(void)
{
    return 0;
}

void vkCmdDispatch(void)
{
}
