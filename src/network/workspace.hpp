#pragma once

#include <list>
#include <mutex>

#include "network/arguments.hpp"
#include "network/cpu/runner.hpp"
#include "network/launch/runner.hpp"

namespace viewbridge::network {

/// All the memory that one call needs, kept for the next.
struct Workspace {
  std::vector<Input> inputs;
  std::vector<cpu::Scratch> copies;
  std::vector<cpu::Transfer> transfers;
  Indices key;
  cpu::Scratch tiles;
  launch::Job job;
};

/// Takes a workspace from a list of idle ones, and puts it back.
class WorkspaceLoan {
 public:
  WorkspaceLoan(std::mutex& mutex, std::list<Workspace>& idle) : mutex_(mutex), idle_(idle) {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) idle_.emplace_back();
    taken_.splice(taken_.begin(), idle_, idle_.begin());
  }
  WorkspaceLoan(const WorkspaceLoan&) = delete;
  WorkspaceLoan& operator=(const WorkspaceLoan&) = delete;
  ~WorkspaceLoan() {
    const std::lock_guard lock(mutex_);
    idle_.splice(idle_.begin(), taken_);
  }

  Workspace& workspace() { return taken_.front(); }

 private:
  std::mutex& mutex_;
  std::list<Workspace>& idle_;
  std::list<Workspace> taken_;
};

}  // namespace viewbridge::network
