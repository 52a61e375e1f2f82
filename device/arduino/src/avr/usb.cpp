/* The ATmega32U4's USB serial port. Arduino's core answers the computer's requests. Bytes go
 * straight to the endpoint, since Serial.write may wait, and holds interrupts off for long. */
#include "avr.h"

#if defined(USBCON)
#include <PluggableUSB.h>

#define BYTES_PER_WRITE 12 /* with interrupts off */

namespace {

/* Makes the board's id its USB serial number, by which the host finds it without asking. */
class SerialNumber : public PluggableUSBModule {
  public:
    SerialNumber() : PluggableUSBModule(0, 0, nullptr) { PluggableUSB().plug(this); }

  protected:
    bool setup(USBSetup &) override { return false; }
    int getInterface(uint8_t *) override { return 0; }
    int getDescriptor(USBSetup &) override { return 0; }
    uint8_t getShortName(char *name) override { return strlen(strcpy(name, lr_avr_id)); }
} serial_number;

} // namespace

void lr_avr_start_serial(uint32_t) {}

/* Arduino's core never lets go of an empty packet, which macOS sends after a full one. */
static void drop_empty_packet() {
    ATOMIC_BLOCK(ATOMIC_RESTORESTATE) {
        UENUM = CDC_RX;
        if (!(UEINTX & _BV(RXOUTI)) || UEBCLX) return;
        UEINTX = (uint8_t) ~_BV(RXOUTI);
        UEINTX = (uint8_t) ~_BV(FIFOCON);
    }
}

int16_t lr_port_read(void) {
    int16_t byte = USB_Recv(CDC_RX);
    if (byte < 0 && USBDevice.configured()) drop_empty_packet();
    return byte;
}

/* A packet leaves one byte short of full. After a full one, the computer would wait for more. */
uint8_t lr_port_write(const uint8_t *bytes, uint8_t count) {
    if (!USBDevice.configured()) return 0;
    if (count > BYTES_PER_WRITE) count = BYTES_PER_WRITE;
    ATOMIC_BLOCK(ATOMIC_RESTORESTATE) {
        UENUM = CDC_TX;
        if (!(UEINTX & _BV(FIFOCON))) return 0;
        uint8_t room = USB_EP_SIZE - 1 - UEBCLX;
        if (count > room) count = room;
        for (uint8_t left = count; left; left--) UEDATX = *bytes++;
        if (count == room) USB_Flush(CDC_TX);
    }
    return count;
}

void lr_port_flush(void) {
    ATOMIC_BLOCK(ATOMIC_RESTORESTATE) USB_Flush(CDC_TX);
}

#endif
