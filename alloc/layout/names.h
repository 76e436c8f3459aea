/* Which names may go into generated code, which is compiled as C, C++ and OpenCL C. */
#ifndef CLP_LAYOUT_NAMES_H
#define CLP_LAYOUT_NAMES_H

/* These return NULL for a good name, or else the rest of a sentence that starts with it. */
const char *clp_field_name_problem(const char *name);
const char *clp_record_name_problem(const char *name);

#endif
