/* Gives a symbol the name that its source uses. */
#pragma once

/* Qualified, but without return type, parameters or a suffix such as ".cold". The caller frees it. */
char *demangle(const char *symbol);

/* The same for a name that another tool has demangled. It changes `name`, and returns it. */
char *demangle_shorten(char *name);
