/* Tensors of other libraries, by DLPack: https://dmlc.github.io/dlpack/latest/ */
#include "core.h"

/* The layouts of DLTensor, DLManagedTensor and DLManagedTensorVersioned. */
typedef struct dl_tensor {
    void *data;
    int32_t device_type, device_id, rank;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *sizes, *strides;
    uint64_t byte_offset;
} dl_tensor;

typedef struct dl_managed {
    dl_tensor tensor;
    void *manager;
    void (*delete)(struct dl_managed *);
} dl_managed;

typedef struct dl_versioned {
    uint32_t major, minor;
    void *manager;
    void (*delete)(struct dl_versioned *);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned;

enum { DL_CPU = 1, DL_CUDA_HOST = 3, DL_ROCM_HOST = 11, DL_READ_ONLY = 1 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BFLOAT = 4, DL_COMPLEX = 5, DL_BOOL = 6 };
enum { DL_E4M3FN = 10, DL_E4M3FNUZ = 11, DL_E5M2 = 12, DL_E5M2FNUZ = 13 };

static const char plain_name[] = "dltensor", versioned_name[] = "dltensor_versioned";

static const struct {
    wick_dtype dtype;
    uint8_t code;
} dtypes[] = {
    {WICK_F32, DL_FLOAT},        {WICK_F64, DL_FLOAT},
    {WICK_F16, DL_FLOAT},        {WICK_BF16, DL_BFLOAT},
    {WICK_I8, DL_INT},           {WICK_I16, DL_INT},
    {WICK_I32, DL_INT},          {WICK_I64, DL_INT},
    {WICK_U8, DL_UINT},          {WICK_U16, DL_UINT},
    {WICK_U32, DL_UINT},         {WICK_U64, DL_UINT},
    {WICK_C32, DL_COMPLEX},      {WICK_C64, DL_COMPLEX},
    {WICK_C128, DL_COMPLEX},     {WICK_B8, DL_BOOL},
    {WICK_F8_E5M2, DL_E5M2},     {WICK_F8_E5M2FNUZ, DL_E5M2FNUZ},
    {WICK_F8_E4M3FN, DL_E4M3FN}, {WICK_F8_E4M3FNUZ, DL_E4M3FNUZ},
};
enum { DTYPE_COUNT = sizeof dtypes / sizeof *dtypes };

/* `*versioned` is NULL for a capsule of the older kind. */
static dl_tensor *open_capsule(PyObject *capsule, dl_versioned **versioned) {
    *versioned = NULL;
    if (!PyCapsule_IsValid(capsule, versioned_name)) {
        if (PyCapsule_IsValid(capsule, plain_name))
            return PyCapsule_GetPointer(capsule, plain_name);
        py_fail(WICK_ETYPE, "expected a DLPack capsule that is still unused, but got %R", capsule);
        return NULL;
    }
    *versioned = PyCapsule_GetPointer(capsule, versioned_name);
    if ((*versioned)->major == 1) return &(*versioned)->tensor;
    py_fail(WICK_EUNSUPPORTED, "wick reads DLPack 1, not %u", (*versioned)->major);
    return NULL;
}

static bool describe(const dl_tensor *tensor, py_tensor *out) {
    if (tensor->device_type != DL_CPU && tensor->device_type != DL_CUDA_HOST &&
        tensor->device_type != DL_ROCM_HOST)
        return py_fail(WICK_ETYPE, "wick runs on the CPU, but the tensor is on another device; "
                                   "move it first, as with .cpu()");
    size_t at = 0;
    while (at < DTYPE_COUNT && (dtypes[at].code != tensor->code || tensor->lanes != 1 ||
                                8 * wick_dtype_size(dtypes[at].dtype) != tensor->bits))
        at++;
    if (at == DTYPE_COUNT)
        return py_fail(WICK_ETYPE, "wick has no dtype for DLPack's type %d of %d bits",
                       tensor->code, tensor->bits);
    if (tensor->rank < 0 || tensor->rank > PY_MAX_RANK)
        return py_fail(WICK_ESHAPE, "a tensor can't have %d dimensions", tensor->rank);
    out->data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
    out->dtype = dtypes[at].dtype;
    out->rank = (size_t)tensor->rank;
    uint64_t product = 1;
    for (size_t axis = out->rank; axis-- > 0; product *= (uint64_t)tensor->sizes[axis]) {
        out->sizes[axis] = tensor->sizes[axis];
        out->strides[axis] = tensor->strides ? tensor->strides[axis] : (int64_t)product;
    }
    return true;
}

static void delete_plain(PyObject *owner) {
    dl_managed *managed = PyCapsule_GetPointer(owner, NULL);
    if (managed->delete) managed->delete (managed);
}

static void delete_versioned(PyObject *owner) {
    dl_versioned *versioned = PyCapsule_GetPointer(owner, NULL);
    if (versioned->delete) versioned->delete (versioned);
}

PyObject *py_dlpack_take(PyObject *capsule, py_tensor *out) {
    dl_versioned *versioned;
    dl_tensor *tensor = open_capsule(capsule, &versioned);
    if (!tensor || !describe(tensor, out)) return NULL;
    out->read_only = versioned && versioned->flags & DL_READ_ONLY;
    PyObject *owner = versioned ? PyCapsule_New(versioned, NULL, delete_versioned)
                                : PyCapsule_New(tensor, NULL, delete_plain);
    if (owner) PyCapsule_SetName(capsule, versioned ? "used_dltensor_versioned" : "used_dltensor");
    return owner;
}

PyObject *py_dlpack_retype(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule;
    const char *name;
    dl_versioned *versioned;
    if (!PyArg_ParseTuple(arguments, "Os", &capsule, &name)) return NULL;
    dl_tensor *tensor = open_capsule(capsule, &versioned);
    if (!tensor) return NULL;
    for (size_t at = 0; at < DTYPE_COUNT; at++) {
        if (strcmp(wick_dtype_name(dtypes[at].dtype), name) != 0) continue;
        tensor->code = dtypes[at].code;
        return py_none();
    }
    return PyErr_Format(PyExc_BufferError, "DLPack has no type for %s", name);
}
