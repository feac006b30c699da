/* A native tool that shares no code with viewbridge. It prints its counts as JSON at the end. */
#include <inttypes.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct Space {
  char name[64];
};

/* Its indices are far from any of viewbridge's, so that getting another back shows. */
static const uint32_t first_index = 7000000;
static uint64_t inits, fors, reduces, scans, fences, ends, pushes, pops, events, sections;
static uint64_t allocations, allocated_bytes, releases, copies, copied_bytes, wrong_indices;

static void end(uint64_t index) {
  ++ends;
  wrong_indices += index < first_index;
}

#define SPAN(kind, count)                                                      \
  void kokkosp_begin_##kind(const char* name, uint32_t device, uint64_t* id) { \
    (void)name, (void)device;                                                  \
    *id = first_index + (count)++;                                             \
  }                                                                            \
  void kokkosp_end_##kind(uint64_t id) { end(id); }

SPAN(parallel_for, fors)
SPAN(parallel_reduce, reduces)
SPAN(parallel_scan, scans)
SPAN(fence, fences)

void kokkosp_init_library(int sequence, uint64_t version, uint32_t count, void* devices) {
  (void)sequence, (void)version, (void)count, (void)devices;
  ++inits;
}

void kokkosp_push_profile_region(const char* name) { pushes += name != NULL; }
void kokkosp_pop_profile_region(void) { ++pops; }
void kokkosp_profile_event(const char* name) { events += name != NULL; }

void kokkosp_create_profile_section(const char* name, uint32_t* id) {
  (void)name;
  *id = first_index + (uint32_t)sections++;
}

void kokkosp_start_profile_section(uint32_t id) { wrong_indices += id < first_index; }

void kokkosp_allocate_data(struct Space space, const char* label, void* data, uint64_t size) {
  (void)space, (void)label, (void)data;
  ++allocations;
  allocated_bytes += size;
}

void kokkosp_deallocate_data(struct Space space, const char* label, void* data, uint64_t size) {
  (void)space, (void)label, (void)data, (void)size;
  ++releases;
}

void kokkosp_begin_deep_copy(struct Space to, const char* to_label, void* to_data,
                             struct Space from, const char* from_label, void* from_data,
                             uint64_t size) {
  (void)to, (void)to_label, (void)to_data, (void)from, (void)from_data;
  ++copies;
  if (strcmp(from_label, "Scalar") != 0) copied_bytes += size;
}

#define PRINT(count) printf("\"" #count "\": %" PRIu64 ", ", count)

void kokkosp_finalize_library(void) {
  printf("{");
  PRINT(inits), PRINT(fors), PRINT(reduces), PRINT(scans), PRINT(pushes), PRINT(pops);
  PRINT(events), PRINT(sections), PRINT(allocations), PRINT(allocated_bytes), PRINT(releases);
  PRINT(copies), PRINT(copied_bytes), PRINT(fences), PRINT(wrong_indices);
  printf("\"unended\": %" PRIu64 "}\n", fors + reduces + scans + fences - ends);
  fflush(stdout);
}
