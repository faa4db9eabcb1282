/* Gives a symbol the name that its source uses. */
#pragma once

/* Qualified, but without return type, parameters or a suffix such as ".cold". The caller frees it. */
char *demangle(const char *symbol);
