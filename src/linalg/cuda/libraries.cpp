#include "linalg/cuda/libraries.hpp"

#include <dlfcn.h>

#include <stdexcept>

#include "array/errors.hpp"
#include "device/cuda/nvrtc.hpp"

namespace viewbridge::cuda {
namespace {

const char* name_of(Library library) { return library == Library::cublas ? "cublas" : "cusolver"; }

std::string remedy_for(Library library) {
  const std::string package = std::string("nvidia-") + name_of(library);
  return "Run pip install --upgrade " + package + " (" + package +
         "-cu12 for CUDA 12), or set CUDA_HOME.";
}

void* open_library(Library library) {
  static std::array<void*, 2> opened{};
  void*& handle = opened.at(static_cast<std::size_t>(library));
  if (handle != nullptr) return handle;
  const std::string stem = std::string("lib") + name_of(library) + ".so";
  const std::string path = find_library != nullptr ? find_library(name_of(library)) : "";
  for (const std::string& name : {path, stem + ".13", stem + ".12", stem + ".11"}) {
    if (handle == nullptr && !name.empty()) handle = dlopen(name.c_str(), RTLD_LAZY);
  }
  if (handle != nullptr) return handle;
  throw std::runtime_error("Linear algebra on the GPU needs " + stem + ", which was not found. " +
                           remedy_for(library));
}

}  // namespace

void* find_function(Library library, const std::string& name) {
  return dlsym(open_library(library), name.c_str());
}

void Function::refuse() const {
  throw std::runtime_error(std::string("This ") + name_of(library_) + " is too old to have " +
                           name_ + ". " + remedy_for(library_));
}

void Function::fail(int status) const {
  const int allocation_failed = library_ == Library::cublas ? 3 : 2;
  const int invalid_value = library_ == Library::cublas ? 7 : 3;
  const std::string text = name_ + " failed with status " + std::to_string(status) + ".";
  if (status == allocation_failed) throw core::OutOfMemory(text + " Free other arrays.");
  if (status == invalid_value) throw core::Refusal(text + " The matrix is past its size limit.");
  throw std::runtime_error(text);
}

}  // namespace viewbridge::cuda
