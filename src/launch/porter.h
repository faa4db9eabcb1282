/* The launcher's side of bare/porter.h. It serves only its own descendants. */
#pragma once

#include "launch/workspace.h"

/* A socket that raises SIGIO when someone asks, or -1. */
int porter_open(const struct workspace *workspace);

/* Answers those who are waiting. */
void porter_serve(int porter, const struct workspace *workspace);
