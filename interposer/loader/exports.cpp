// The exported driver names, for programs that are linked with -lcuda. Each is a jump to its
// wrapper, so it needs no second spelling of the signature.

#define EXPORT(quoted)                                                              \
  asm(".pushsection .text\n.globl " quoted "\n.type " quoted ", @function\n" quoted \
      ":\n"                                                                         \
      "endbr64\njmp *linked_" quoted "(%rip)\n.size " quoted ", . - " quoted "\n.popsection");
#define HOOK(name, type, hook) EXPORT(#name)
#define PER_THREAD_HOOK HOOK
#include "interposer/loader/entry_points.def"
