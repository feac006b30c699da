/* The C interface of libviewbridge. It is C99, and needs neither Python nor Kokkos.
 *
 * Headers and library match exactly, so any change to a struct here changes VB_ABI_VERSION. No
 * exception crosses any of these functions: one that fails gives a status, and leaves an error.
 */
#ifndef VIEWBRIDGE_ABI_H
#define VIEWBRIDGE_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define VB_ABI_VERSION 8
#define VB_MAX_RANK 8
#define VB_ANY (-1)

/* ---- Arrays ---- */

enum vb_space {
  VB_HOST_SPACE = 0,
  VB_CUDA_SPACE = 1,
  VB_CUDA_UVM_SPACE = 2,
  VB_CUDA_HOST_PINNED_SPACE = 3,
  VB_HIP_SPACE = 4,
  VB_HIP_MANAGED_SPACE = 5,
  VB_HIP_HOST_PINNED_SPACE = 6,
  VB_SYCL_DEVICE_USM_SPACE = 7,
  VB_SYCL_SHARED_USM_SPACE = 8,
  VB_SYCL_HOST_USM_SPACE = 9
};

enum vb_layout { VB_LAYOUT_RIGHT = 0, VB_LAYOUT_LEFT = 1, VB_LAYOUT_STRIDE = 2 };

/* The values are DLPack's type codes. */
enum vb_kind { VB_INT = 0, VB_UINT = 1, VB_FLOAT = 2, VB_BFLOAT = 4, VB_COMPLEX = 5, VB_BOOL = 6 };

struct vb_dtype {
  uint16_t kind;
  uint16_t itemsize;
};

/* The start of anything that is reference counted. `count` changes only by atomic operations. */
struct vb_keeper {
  long count;
  void (*destroy)(struct vb_keeper* keeper);
  const char* label; /* of the memory that it keeps, or null */
};

struct _object; /* NOLINT(bugprone-reserved-identifier): Python's PyObject */
struct vb_runtime;

/* A type-erased View. Entries of `extents` and `strides` past `rank` are not read. */
struct vb_array {
  struct vb_dtype dtype;
  int32_t space;
  int32_t device; /* VB_ANY from the headers: the library finds it */
  int32_t layout;
  int32_t rank;
  int32_t readonly;
  void* data;
  const struct vb_runtime* runtime; /* the Kokkos that works on the memory, or null */
  /* Each of these is null, or keeps the memory alive. */
  void* allocation; /* counted by `runtime` */
  struct _object* owner;
  struct vb_keeper* keeper;
  int64_t extents[VB_MAX_RANK];
  int64_t strides[VB_MAX_RANK]; /* in elements */
};

/* ---- Calls ---- */

/* A bool or an integer is in `integer`, with the same bits if it is unsigned. */
struct vb_scalar {
  struct vb_dtype dtype;
  int64_t integer;
  double real;
  double imaginary;
};

struct vb_text {
  const char* data; /* UTF-8 */
  size_t length;
};

/** An MPI communicator, which a Python function gets as mpi4py's. `vb_comm` makes one. */
struct vb_communicator {
  int32_t handle;             /* Fortran's */
  void (*mpi_function)(void); /* any of the host's MPI library, or null if its symbols are global */
};

/* What `vb_argument.value` points to. */
enum vb_argument_kind {
  VB_OBJECT_ARGUMENT = 0,   /* a borrowed PyObject */
  VB_ARRAY_ARGUMENT = 1,    /* a vb_array */
  VB_OUT_ARGUMENT = 2,      /* a vb_array that the model writes, or fills with a result */
  VB_NAMED_ARGUMENT = 3,    /* a vb_named; these come last in a call */
  VB_LIST_ARGUMENT = 4,     /* a vb_group */
  VB_DICT_ARGUMENT = 5,     /* a vb_group of named arguments */
  VB_SCALAR_ARGUMENT = 6,   /* a vb_scalar */
  VB_TEXT_ARGUMENT = 7,     /* a vb_text */
  VB_CALLBACK_ARGUMENT = 8, /* a vb_model */
  VB_NONE_ARGUMENT = 9,     /* nothing */

  VB_COMMUNICATOR_ARGUMENT = 10 /* a vb_communicator */
};

struct vb_argument {
  int32_t kind;
  void* value;
};

struct vb_named {
  uint32_t size;   /* not read */
  uint32_t length; /* of `name`, in bytes of UTF-8 */
  const char* name;
  struct vb_argument value;
};

struct vb_group {
  uint32_t size; /* not read */
  uint32_t count;
  const struct vb_argument* items;
};

/* What a View type asks of an array. */
struct vb_requirement {
  struct vb_dtype dtype;
  int32_t space;
  int32_t layout;
  int32_t min_rank;
  int32_t max_rank;
  int32_t writable;
  uint32_t alignment;
  const struct vb_runtime* runtime; /* null from C, where `space` may be VB_ANY */
  int64_t extents[VB_MAX_RANK];     /* VB_ANY where the extent is dynamic */
};

/* The form in which a result or a routine's parameter is wanted. */
struct vb_wanted {
  int32_t kind;                             /* of argument; VB_NONE_ARGUMENT for whatever it is */
  struct vb_dtype dtype;                    /* of a scalar */
  const struct vb_requirement* requirement; /* for an array, or null for any */
};

struct vb_result {
  struct vb_wanted wanted;
  /* The model calls this once. `value` lasts only until it returns. */
  int32_t (*take)(struct vb_result* result, const struct vb_argument* value);
};

struct vb_instance;

struct vb_call {
  uint32_t argument_count;
  const struct vb_argument* arguments;
  const char* name;                   /* for messages */
  const struct vb_runtime* runtime;   /* null without Kokkos */
  const struct vb_instance* instance; /* null: every instance */
  struct vb_result* result;           /* null: what the model returns fills the out arguments */
};

/* A Python function, an exported network or a host's routine. Any thread may run it. */
struct vb_model {
  struct vb_keeper keeper;
  const char* name;
  int32_t (*run)(struct vb_model* model, const struct vb_call* call);
  int32_t needs_host_arrays; /* whether it cannot read a GPU's memory */
  int32_t records_itself;    /* because it knows more of its results than a call shows */
  uint32_t parameter_count;
  const char* const* parameter_names; /* or null */
  const struct vb_wanted* wanted;     /* for each parameter, or null if it takes any arguments */
  const struct vb_runtime* runtime;   /* on which it launches kernels, or null */
  /* Whether it never writes a read-only array, and fills each out argument without reading it. */
  int32_t keeps_intents;
};

enum vb_derivative { VB_TANGENT = 0, VB_ADJOINT = 1 };

/* ---- Errors ---- */

enum vb_status { VB_OK = 0, VB_PYTHON_ERROR = 1, VB_CONVERSION_ERROR = 2, VB_OTHER_ERROR = 3 };

/* What a Python exception asks of the program. */
enum vb_exit { VB_NO_EXIT = 0, VB_INTERRUPT = 1, VB_EXIT_WITH_CODE = 2, VB_EXIT_WITH_MESSAGE = 3 };

struct vb_error {
  int32_t status;
  const char* text;
  /* The parts of a Python exception. */
  const char* type;
  const char* message;
  const char* traceback;
  int32_t exit;
  int64_t exit_code;
};

/* ---- Kokkos ---- */

/* A copy between float and double, with the last axis fastest. */
struct vb_cast {
  struct vb_array destination;
  struct vb_array source; /* with no data, the floats are marked as unwritten */
  int32_t only_changes;   /* leaves an element as it is if it would convert to its source */
  const void* reference;  /* null, or laid out as `destination`: skips the values that it holds */
  int32_t* overflow;      /* null, or pinned memory that a finite value turned infinite sets to 1 */
};

/* What a HIP or SYCL device offers. */
struct vb_gpu {
  int32_t device; /* its number, as DLPack counts */
  int64_t processors;
  int64_t shared_bytes; /* of a block */
  int64_t warp_threads;
  int64_t parameter_bytes; /* of a kernel */
};

/* A kernel on `layers` rows of `blocks` blocks, with the bytes of each parameter. */
struct vb_launch {
  void* kernel;
  uint32_t blocks;
  uint32_t layers;
  uint32_t threads;
  uint32_t shared_bytes;
  uint32_t parameter_count;
  const struct vb_text* parameters;
};

/* The host's SYCL. A queue is a sycl::queue*, or null for the default instance's. */
struct vb_sycl {
  const char* (*wait)(void* queue);
  int32_t (*locate)(const void* data, int32_t* device); /* gives a vb_space */
  const char* (*describe)(void* queue, struct vb_gpu* gpu);
  /* Both are null if it cannot compile at run time. A kernel is never freed. */
  const char* (*compile)(void* queue, const char* source, const char* name, void** kernel);
  const char* (*launch)(void* queue, const struct vb_launch* launch);
};

/* One copy of Kokkos. Functions that return `const char*` give null, or the text of an error. */
struct vb_runtime {
  int32_t default_space;    /* the memory space of the default execution space */
  int32_t asynchronous;     /* whether any kernel can outlast its launch */
  int32_t needs_count_lock; /* whether `retain` and `release` are not atomic */
  int32_t (*is_initialized)(void);
  int32_t (*device)(void);
  void (*retain)(void* allocation);
  void (*release)(void* allocation);
  size_t (*bytes_freed_by_release)(void* allocation); /* 0 while anything else counts it */
  void (*label)(void* allocation, void (*read)(void* context, const char* text, size_t length),
                void* context);
  const char* (*fence)(void);

  const char* const* back_ends; /* execution spaces by name, the default first; ends with null */
  int32_t openmp_version;       /* VB_ANY without that back end */
  int32_t (*is_finalized)(void);
  const char* (*initialize)(int32_t argc, char** argv);
  const char* (*finalize)(void);

  /* A bit for each vb_space but the host's. Where there is none, the functions below are null. */
  uint32_t gpu_spaces;
  const char* (*allocate)(int32_t space, const char* label, size_t bytes, void** data);
  const char* (*deallocate)(int32_t space, void* data);
  /* These work on `instance`, or for null on the default one. The casts are independent. */
  const char* (*copy_bytes)(const struct vb_instance* instance, void* to, const void* from,
                            size_t bytes);
  const char* (*queue_copy)(const struct vb_instance* instance, const struct vb_array* destination,
                            const struct vb_array* source);
  const char* (*queue_casts)(const struct vb_instance* instance, const struct vb_cast* casts,
                             size_t count);
  void* (*default_stream)(void); /* as in a vb_instance */
  const struct vb_sycl* sycl;    /* or null */

  /* The host execution space's threads that this thread may use now, and a way to run tasks there.
   */
  int32_t (*host_threads)(void);
  void (*run_tasks)(void* unused, int tasks, void (*task)(void* argument, int index),
                    void* argument);

  /* Kokkos's own function, so tables with the same pointer here stand for the same Kokkos. */
  bool (*has_tool)(void);
  /* The first `count` slots of Kokkos Tools' table. */
  void (*get_callbacks)(void (**slots)(void), size_t count);
  void (*set_callbacks)(void (*const* slots)(void), size_t count);
};

/* An execution space instance, valid during one call. */
struct vb_instance {
  int32_t device;     /* VB_ANY for an instance that runs on the host */
  int32_t threads;    /* of an instance that runs on the host */
  void* stream;       /* a cudaStream_t, hipStream_t or sycl::queue*; null for the whole device */
  const void* handle; /* Kokkos's own object, or null for a bare stream */
  const char* (*fence)(const void* handle); /* null where kernels end before their launch does */
};

/* ---- Networks inside a host's kernel ---- */

struct vb_generation {
  const char* path;
  const char* name;         /* of the class */
  const char* extents;      /* for the free ones but the rows, such as "72,4", or empty */
  const char* architecture; /* null, or the only one to accept */
};

/* The texts last as long as `keeper`. */
struct vb_generated {
  struct vb_keeper* keeper;
  const char* header;
  const char* symbol; /* of the array in which the header expects `weights` */
  const char* files;  /* that were read, each ended by a null character, and then an empty one */
  struct vb_text weights;
};

/* The most elements of a map, and the most terms of a layer, in one call. */
#define VB_ROW_CHUNK 512

struct vb_row_operand {
  const void* first;
  bool is_repeated;
};

/* sums[n] = start[n], plus inputs[k] * matrix[k * stride + n] for each k in turn. */
struct vb_row_layer {
  const void* inputs;
  const void* matrix; /* its lines are padded with zeros to 64 bytes */
  const void* start;
  void* sums;
  int32_t depth;
  int32_t width;
  int32_t stride;
  bool is_finite; /* the whole matrix */
};

/* For one type of real number. `function` is one of math/functions.hpp. */
struct vb_row_loops {
  void (*map)(int32_t function, const struct vb_row_operand* operands, int32_t operand_count,
              void* result, int32_t count);
  void (*layer)(const struct vb_row_layer* layer);
};

/* ---- The library ---- */

/** What a trial does with its model. */
enum vb_trial_kind { VB_SHADOW = 0, VB_GUARD = 1 };

/** A choice for `set_trial`, with what its `name`, `first` and `second` mean. */
enum vb_setting {
  VB_BY_ROW = 0,            /**< Guard: rows lie along axis `first`, and -1 is the last. */
  VB_BOUNDS = 1,            /**< Guard: the field `name` stays from `first` to `second`. */
  VB_TRAINING_RANGE = 2,    /**< Guard: the inputs stay within the range in the file `name`. */
  VB_FALLBACK_LIMIT = 3,    /**< Guard: at most the share `first`, from call `second` on. */
  VB_RECORD_FALLBACKS = 4,  /**< Guard: records what falls back as the function `name`. */
  VB_ROUTINE_FILLS_OUT = 5, /**< Guard: the routine needs no old value of an out argument. */
  VB_ALONG = 6,             /**< Shadow: also gives figures for each index of axis `first`. */
  VB_TOLERANCE = 7,         /**< Shadow: the RMS error of `name` may be `first` times its scale. */
  VB_ELEMENT_TOLERANCE = 8  /**< Shadow: an element may be off by `first + second * |true|`. */
};

/** How far a model has been from the routine, over a field or over one level of it. */
struct vb_errors {
  int64_t count;     /**< The elements that were compared. */
  int64_t unwritten; /**< Those of an out argument that the model did not write. */
  int64_t outside;   /**< Those past an element tolerance, or infinitely wrong. */
  double max_error;  /**< Infinite once an element was unwritten, or only one side had NaN. */
  double rms_error;  /**< The root of the mean squared error. */
  double bias;       /**< The mean of the model's value less the routine's. */
  double rms_value;  /**< Of the routine's finite values. */
  /** The standard deviation of the routine's values, or of its changes to a field that it updates
   * in place. Where those are constant, it is their size. */
  double scale;
  double r_squared;      /**< The share of that variance which the model explains, or NaN. */
  double worst_value;    /**< The model's value in the element with the largest error. */
  double worst_expected; /**< The routine's value there. */
  int64_t worst_call;    /**< That element's call, from 0. */
  int32_t worst_process; /**< Its MPI rank. */
  int32_t worst_axes;    /**< The entries of `worst_index` that count. */
  int64_t worst_index[VB_MAX_RANK]; /**< Its indices in that rank's array, from 0. */
};

/** The errors of one field of a shadowed model. */
struct vb_field_error {
  const char* name;
  const char* fault; /**< Why it is past its tolerance, or empty. */
  struct vb_errors all;
  size_t level_count; /**< 0 unless it has the axis of VB_ALONG. */
  const struct vb_errors* levels;
};

/** The counts and figures of a trial at one moment. `vb_release(&tally->keeper)` frees it all. */
struct vb_tally {
  struct vb_keeper keeper;
  int64_t calls;
  int64_t failures;    /**< The calls that failed in a shadow, or in which anything fell back. */
  int64_t rows;        /**< Over all calls of a guard that works by row. */
  int64_t failed_rows; /**< Those that fell back. */
  const char* last_failure;
  /* The members below are empty unless the whole tally was asked for. */
  int32_t has_passed; /**< There were calls, none failed, and each field is within tolerance. */
  size_t field_count;
  const struct vb_field_error* fields;
  const char* report; /**< All of it as a table. */
  const char* packed; /**< All of it as text for `merge_tallies`. */
};

/** A guarded call that the routine has to make. `vb_release(&fallback->keeper)` frees it. */
struct vb_fallback {
  struct vb_keeper keeper;
  int64_t row_count;   /**< VB_ANY unless the guard works by row. */
  const int64_t* rows; /**< The bad ones, ascending from 0. The routine may skip the others. */
};

/* A keeper that a function gives through a pointer is a new reference, or null. */
struct vb_library {
  /* This thread's latest, which lasts until its next. */
  const struct vb_error* (*error)(void);
  /* Makes a copy of `error` that one, and gives its status. */
  int32_t (*fail)(const struct vb_error* error);

  /* Remembers a Kokkos for the life of the process. */
  int32_t (*attach)(const struct vb_runtime* runtime);
  /* Releases the dead arrays that still wait, while Kokkos can free them. */
  void (*before_finalize)(void);
  /* Runs `action` while no other thread changes the counts of a Kokkos that needs a lock. */
  void (*with_counts_locked)(void (*action)(void*), void* context);

  /* Checks foreign memory and fills `array`, whose `runtime` and `readonly` the caller has set. */
  int32_t (*describe)(const char* context, const void* data, struct vb_dtype dtype, int32_t space,
                      int32_t rank, const int64_t* extents, const int64_t* strides,
                      struct vb_array* array);
  /* Refuses an argument that is not as wanted. For a scalar, it fills `converted`. */
  int32_t (*convert)(const struct vb_argument* argument, const struct vb_wanted* wanted,
                     struct vb_scalar* converted);

  /* `python` is the interpreter to start if one is needed, or null for the library's own. */
  int32_t (*open)(const char* name, const char* python, struct vb_model** model);
  int32_t (*run)(struct vb_model* model, const struct vb_call* call);
  /* Gives a vb_derivative of an exported model, and refuses any other kind of model. */
  int32_t (*derive)(struct vb_model* model, int32_t derivative, struct vb_model** derived);
  /* Copies what a routine returned into the one out argument of its call, if there is one. */
  int32_t (*fill_out)(const struct vb_call* call, const struct vb_array* returned);

  /* Each pair goes around a routine that the host runs itself. The second `call` describes the same
   * arguments anew, `result` is the routine's, and `error` is null unless that failed. */
  int32_t (*record_before)(const struct vb_call* call, const char* python,
                           struct vb_keeper** pending);
  int32_t (*record_after)(struct vb_keeper* pending, const struct vb_call* call,
                          const struct vb_argument* result, const char* error);
  /* For the calls that are recorded from now on. -1 and NaN stand for none. */
  void (*set_step)(int64_t step, double time);

  /* A trial is the state of a shadow or a guard. It holds a reference to `model`. */
  int32_t (*begin_trial)(struct vb_model* model, int32_t kind, struct vb_keeper** trial);
  /* Makes one vb_setting. A tolerance with a null or empty `name` is for every other field. */
  int32_t (*set_trial)(struct vb_keeper* trial, int32_t setting, const char* name, double first,
                       double second);
  int32_t (*read_trial)(struct vb_keeper* trial, bool is_whole, struct vb_tally** tally);
  /* Joins the `packed` texts of any ranks, laid end to end in any number. */
  int32_t (*merge_tallies)(const char* packed, size_t length, struct vb_tally** tally);
  /* Writes the `packed` text of a whole tally, for `python -m viewbridge figures`. */
  int32_t (*save_tally)(const struct vb_tally* tally, const char* path);

  /* The first runs the model on copies, and the second compares those with the routine's arrays.
   * Leave the second out if `pending` is null. */
  int32_t (*shadow_before)(struct vb_keeper* trial, const struct vb_call* call,
                           struct vb_keeper** pending);
  int32_t (*shadow_after)(struct vb_keeper* trial, struct vb_keeper* pending,
                          const struct vb_call* call, const struct vb_argument* result);
  /* The first runs the model, and gives null if that is all. Otherwise the arrays are as they were,
   * and the host runs its routine. The second then gives the good rows the model's values again,
   * and fails if the fallbacks are past their limit. */
  int32_t (*guard_before)(struct vb_keeper* trial, const struct vb_call* call,
                          struct vb_fallback** fallback);
  int32_t (*guard_after)(struct vb_keeper* trial, struct vb_fallback* fallback,
                         const struct vb_call* call, const struct vb_argument* result);

  int32_t (*generate)(const struct vb_generation* request, struct vb_generated* generated);
  /* For this processor: those for float, and then those for double. */
  const struct vb_row_loops* (*row_loops)(void);
};

/* Null unless the library has that VB_ABI_VERSION. Every host asks this before anything else. */
__attribute__((visibility("default"))) const struct vb_library* vb_library_table(uint32_t version);

#define VB_REBUILD_MESSAGE                                                                       \
  "viewbridge: this program was compiled against another version of viewbridge than the one it " \
  "has loaded. Rebuild it."

static inline void vb_retain(struct vb_keeper* keeper) {
  if (keeper) __atomic_fetch_add(&keeper->count, 1, __ATOMIC_RELAXED);
}

static inline void vb_release(struct vb_keeper* keeper) {
  if (keeper && __atomic_sub_fetch(&keeper->count, 1, __ATOMIC_ACQ_REL) == 0)
    keeper->destroy(keeper);
}

#ifdef __cplusplus
}
#endif

#endif /* VIEWBRIDGE_ABI_H */
