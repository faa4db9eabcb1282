/* A library with more initial-exec TLS than glibc leaves room for under an auditor. */
__thread char big_tls[100000] __attribute__((tls_model("initial-exec")));

__attribute__((constructor)) static void touch(void)
{
    big_tls[sizeof big_tls - 1] = 1;
}
