/* VulkanMemoryAllocator, where the build found it. Its virtual blocks make no Vulkan call. */
#ifndef BENCH_PEERS_VMA_H
#define BENCH_PEERS_VMA_H

#ifdef BENCH_HAVE_VMA
#pragma GCC system_header /* its warnings are not ours */

#define VMA_STATIC_VULKAN_FUNCTIONS 0
#define VMA_DYNAMIC_VULKAN_FUNCTIONS 0
#if __has_include(<vk_mem_alloc.h>)
#include <vk_mem_alloc.h>
#else
#include <vma/vk_mem_alloc.h>
#endif
#endif

#endif
