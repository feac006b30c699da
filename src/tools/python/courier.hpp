// Keeps a thread that Python does not know from waiting for the GIL.
//
// The thread that holds the GIL may be joining this one, and a request for the GIL can neither time
// out nor be withdrawn. So each such thread has a courier, a thread that asks in its place. It
// waits for its courier while the GIL changes hands, and otherwise leaves the errand to be done
// late.
//
// Python must be loaded.
#pragma once

#include <functional>

namespace viewbridge::tools::courier {

/// Whether Python is running, and this thread is neither known to it nor a courier. A thread that
/// runs Python needs the GIL to end, so no correct program joins that with the GIL held.
bool is_needed();

/// Whether few errands are late. If not, a sender should queue its events, and send fewer errands.
bool has_room();

/// Runs `errand` after this thread's earlier errands and all that are late.
/// It may return before that is done.
void send(std::function<void()> errand);

/// For a thread that needs no courier: lets go of the GIL until the errands that are late are done.
void catch_up();

}  // namespace viewbridge::tools::courier
