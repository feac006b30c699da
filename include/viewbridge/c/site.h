/* Records, shadows or guards a routine of a C program. The program calls the routine itself:
 *
 *   vb_site_begin(site, arguments, count, NULL, &needs_routine);
 *   if (needs_routine) physics(t, dq, dt);
 *   vb_site_finish(site);
 */
#ifndef VIEWBRIDGE_C_SITE_H
#define VIEWBRIDGE_C_SITE_H

#include <viewbridge/abi.h>
#include <viewbridge/c/model.h>
#include <viewbridge/c/symbols.h>

/* NOLINTBEGIN(modernize-use-nullptr): this is C */

/** Opens a site whose routine makes every call. If VIEWBRIDGE_RECORD names a file, the calls are
 * saved there as the function `name`. On failure `*site` is null, as for the next two. */
static inline int vb_site_record(const char* name, struct vb_site** site) {
  *site = NULL;
  if (vb_library_table(VB_ABI_VERSION) == NULL) return VB_OTHER_ERROR;
  return vb_detail_open_recorded(name, vb_detail_built_python(), site);
}

/** Opens a site whose routine makes every call, while `model` runs on copies and is compared with
 * it. The site keeps the model, which the caller may close. */
static inline int vb_site_shadow(struct vb_model* model, struct vb_site** site) {
  *site = NULL;
  if (vb_library_table(VB_ABI_VERSION) == NULL) return VB_OTHER_ERROR;
  return vb_detail_open_trial(model, VB_SHADOW, site);
}

/** Opens a site at which `model` makes each call, and the routine those that the model fails. */
static inline int vb_site_guard(struct vb_model* model, struct vb_site** site) {
  *site = NULL;
  if (vb_library_table(VB_ABI_VERSION) == NULL) return VB_OTHER_ERROR;
  return vb_detail_open_trial(model, VB_GUARD, site);
}

/** Makes one choice for a shadow or a guard. `setting` is a vb_setting, which says what the other
 * three mean. */
static inline int vb_site_set(struct vb_site* site, int32_t setting, const char* name, double first,
                              double second) {
  struct vb_keeper* trial = NULL;
  const int status = vb_detail_trial_of(site, &trial);
  if (status != VB_OK) return status;
  return vb_library_table(VB_ABI_VERSION)->set_trial(trial, setting, name, first, second);
}

/** Begins a call, and says whether the program must now run its routine on the same arrays. The
 * arguments have to last until `vb_site_finish`. `stream` is null, or as for `vb_model_run_on`.
 * Each thread may have one call under way at a site. */
static inline int vb_site_begin(struct vb_site* site, const struct vb_argument* arguments,
                                uint32_t count, void* stream, bool* needs_routine) {
  return vb_detail_begin(site, arguments, count, stream, needs_routine);
}

/** False only if a guard by row keeps the model's values for that row, counted from 0, in this
 * thread's call. The routine may then skip the row. Every row is needed while VIEWBRIDGE_RECORD is
 * set, and inside a shadow, since a skipped row would be taken for the routine's answer. */
static inline bool vb_site_needs_row(struct vb_site* site, int64_t row) {
  return vb_detail_needs_row(site, row);
}

/** Ends this thread's call, whether or not the routine ran. */
static inline int vb_site_finish(struct vb_site* site) { return vb_detail_finish(site); }

/** Reads the counts and figures of a shadow or a guard. Free them with `vb_tally_close`. */
static inline int vb_site_tally(struct vb_site* site, struct vb_tally** tally) {
  struct vb_keeper* trial = NULL;
  const int status = vb_detail_trial_of(site, &trial);
  *tally = NULL;
  if (status != VB_OK) return status;
  return vb_library_table(VB_ABI_VERSION)->read_trial(trial, true, tally);
}

/** Joins the `packed` texts of several ranks' tallies, laid end to end as by MPI_Gatherv. */
static inline int vb_tally_merge(const char* packed, size_t length, struct vb_tally** tally) {
  const struct vb_library* library = vb_library_table(VB_ABI_VERSION);
  *tally = NULL;
  return library != NULL ? library->merge_tallies(packed, length, tally) : VB_OTHER_ERROR;
}

/** Writes a file for `python -m viewbridge figures`. */
static inline int vb_tally_save(const struct vb_tally* tally, const char* path) {
  const struct vb_library* library = vb_library_table(VB_ABI_VERSION);
  return library != NULL ? library->save_tally(tally, path) : VB_OTHER_ERROR;
}

/** Frees the tally, which may be null. */
static inline void vb_tally_close(struct vb_tally* tally) {
  if (tally != NULL) vb_release(&tally->keeper);
}

/** Releases the site, which may be null. */
static inline void vb_site_close(struct vb_site* site) { vb_release((struct vb_keeper*)site); }

/* NOLINTEND(modernize-use-nullptr) */

#endif /* VIEWBRIDGE_C_SITE_H */
