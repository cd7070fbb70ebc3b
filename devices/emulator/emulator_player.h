// Plays plans on the emulator.

#ifndef KERNELGATE_DEVICES_EMULATOR_EMULATOR_PLAYER_H_
#define KERNELGATE_DEVICES_EMULATOR_EMULATOR_PLAYER_H_

#include <memory>

#include "devices/player.h"

namespace kernelgate {

std::unique_ptr<Player> MakeEmulatorPlayer();

}  // namespace kernelgate

#endif  // KERNELGATE_DEVICES_EMULATOR_EMULATOR_PLAYER_H_
