/* What YokeCL lacks of CUDA, declared so that each use is an error that names the feature. */
#pragma once

#include "host_defines.h"

#ifdef __cplusplus
#define YOKECL_ABSENT(name, what) __host__ __device__ cudaError_t name(...) YOKECL_UNSUPPORTED(what)
#else
#define YOKECL_ABSENT(name, what) cudaError_t name(const void *, ...) YOKECL_UNSUPPORTED(what)
#endif

YOKECL_ABSENT(cudaMallocManaged, "managed memory");
YOKECL_ABSENT(cudaMemPrefetchAsync, "managed memory");
YOKECL_ABSENT(cudaMemAdvise, "managed memory");
YOKECL_ABSENT(cudaStreamAttachMemAsync, "managed memory");
YOKECL_ABSENT(cudaBindTexture, "textures");
YOKECL_ABSENT(cudaBindTexture2D, "textures");
YOKECL_ABSENT(cudaBindTextureToArray, "textures");
YOKECL_ABSENT(cudaUnbindTexture, "textures");
YOKECL_ABSENT(cudaCreateTextureObject, "textures");
YOKECL_ABSENT(cudaDestroyTextureObject, "textures");
YOKECL_ABSENT(cudaCreateSurfaceObject, "textures and surfaces");
YOKECL_ABSENT(cudaMallocArray, "textures and their arrays");
YOKECL_ABSENT(cudaMalloc3DArray, "textures and their arrays");
YOKECL_ABSENT(cudaMemcpyToArray, "textures and their arrays");
YOKECL_ABSENT(cudaMemcpy2DToArray, "textures and their arrays");
YOKECL_ABSENT(cudaFreeArray, "textures and their arrays");
YOKECL_ABSENT(cudaGraphCreate, "graphs");
YOKECL_ABSENT(cudaGraphLaunch, "graphs");
YOKECL_ABSENT(cudaStreamBeginCapture, "graphs");
YOKECL_ABSENT(cudaLaunchCooperativeKernel, "cooperative launches");
YOKECL_ABSENT(cudaIpcGetMemHandle, "memory that processes share");

#ifdef __CUDA__
enum cudaTextureReadMode {
    cudaReadModeElementType,
    cudaReadModeNormalizedFloat
};

template <class T, int = 1, int = 0> struct texture {
    texture(...) YOKECL_UNSUPPORTED("textures");
};
template <class T, int = 1> struct surface {
    surface(...) YOKECL_UNSUPPORTED("textures and surfaces");
};

typedef unsigned long long cudaTextureObject_t YOKECL_UNSUPPORTED("textures");
typedef unsigned long long cudaSurfaceObject_t YOKECL_UNSUPPORTED("textures and surfaces");
typedef struct cudaArray *cudaArray_t YOKECL_UNSUPPORTED("textures and their arrays");
typedef void *cudaGraph_t YOKECL_UNSUPPORTED("graphs");
struct YOKECL_UNSUPPORTED("textures") cudaChannelFormatDesc {
};
struct YOKECL_UNSUPPORTED("textures") cudaResourceDesc {
};
struct YOKECL_UNSUPPORTED("textures") cudaTextureDesc {
};

#define YOKECL_TEXTURE_FUNCTION(name)                                                              \
    template <class T = float> __host__ __device__ T name(...) YOKECL_UNSUPPORTED("textures")
YOKECL_TEXTURE_FUNCTION(cudaCreateChannelDesc);
YOKECL_TEXTURE_FUNCTION(tex1Dfetch);
YOKECL_TEXTURE_FUNCTION(tex1D);
YOKECL_TEXTURE_FUNCTION(tex2D);
YOKECL_TEXTURE_FUNCTION(tex3D);
YOKECL_TEXTURE_FUNCTION(tex2DLayered);
YOKECL_TEXTURE_FUNCTION(surf2Dread);
YOKECL_TEXTURE_FUNCTION(surf2Dwrite);
#endif
