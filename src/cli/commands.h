/* caulk's commands. Each takes its own name as the first argument, and returns the exit status. */
#pragma once

int command_run(int count, char **arguments);
int command_report(int count, char **arguments);
int command_apis(int count, char **arguments);
