/* Receives NVTX's calls by the route that Nsight uses, NVTX_INJECTION64_PATH, and prints them. */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

static int push(const char* name) { return printf("push %s\n", name); }
static int pop(void) { return printf("pop\n"); }
static void mark(const char* name) { printf("mark %s\n", name); }
static void end(nvtxRangeId_t range) { printf("end %d\n", (int)range); }

static nvtxRangeId_t start(const char* name) {
  printf("start %s\n", name);
  return 42;
}

/* NOLINTNEXTLINE(readability-identifier-naming): NVTX looks for this name */
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
  const NvtxExportTableCallbacks* callbacks = get_table(NVTX_ETID_CALLBACKS);
  NvtxFunctionTable table = NULL;
  unsigned size = 0;
  if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size)) return 0;
  *table[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)push;
  *table[NVTX_CBID_CORE_RangePop] = (NvtxFunctionPointer)pop;
  *table[NVTX_CBID_CORE_MarkA] = (NvtxFunctionPointer)mark;
  *table[NVTX_CBID_CORE_RangeStartA] = (NvtxFunctionPointer)start;
  *table[NVTX_CBID_CORE_RangeEnd] = (NvtxFunctionPointer)end;
  return 1;
}
