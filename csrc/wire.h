/* Wire constants. Generated from protocol/messages.toml by `make generate`. */
#pragma once

#define LR_VERSION 1
#define LR_DELIMITER 126
#define LR_ESCAPE 125
#define LR_ESCAPE_FLIP 32
#define LR_FIRST_CONTROL_BYTE 1
#define LR_LAST_CONTROL_BYTE 5
#define LR_CRC_SIZE 4
#define LR_MAX_FRAME_SIZE 1024
#define LR_MAX_HOST_FRAME_SIZE 160
#define LR_SEQUENCE_MASK 268435455
#define LR_COMMAND_WINDOW 64
#define LR_ENDLESS 65535
#define LR_MOST_DRIFT_PPM 6000
#define LR_HEADER_SIZE 8
