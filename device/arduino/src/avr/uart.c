/* The ATmega328P's serial port. It takes the place of Arduino's Serial. */
#include "avr.h"

#if !defined(USBCON)

#define INCOMING_SIZE 128 /* each a power of two */
#define OUTGOING_SIZE 32
#define BYTES_PER_WRITE 8 /* so that the first leave while the others are copied */

static volatile uint8_t incoming[INCOMING_SIZE], received, read;
static volatile uint8_t outgoing[OUTGOING_SIZE], written, sent;

void lr_avr_start_serial(uint32_t baud) {
    UCSR0A = _BV(U2X0);
    UBRR0 = F_CPU / 8 / baud - 1;
    UCSR0C = _BV(UCSZ01) | _BV(UCSZ00);
    UCSR0B = _BV(RXEN0) | _BV(TXEN0) | _BV(RXCIE0);
}

/* A byte that finds no room spoils its frame, which the host then repeats. */
ISR(USART_RX_vect) {
    uint8_t byte = UDR0, count = received;
    if ((uint8_t)(count - read) == INCOMING_SIZE) return;
    incoming[count % INCOMING_SIZE] = byte;
    received = count + 1;
}

ISR(USART_UDRE_vect) {
    uint8_t count = sent;
    UDR0 = outgoing[count % OUTGOING_SIZE];
    sent = ++count;
    if (count == written) UCSR0B = _BV(RXEN0) | _BV(TXEN0) | _BV(RXCIE0);
}

int16_t lr_port_read(void) {
    uint8_t count = read;
    if (count == received) return -1;
    uint8_t byte = incoming[count % INCOMING_SIZE];
    read = count + 1;
    return byte;
}

uint8_t lr_port_write(const uint8_t *bytes, uint8_t count) {
    uint8_t at = written, room = OUTGOING_SIZE - (uint8_t)(at - sent);
    if (!room) return 0;
    count = min(min(count, room), BYTES_PER_WRITE);
    for (uint8_t left = count; left; left--) outgoing[at++ % OUTGOING_SIZE] = *bytes++;
    ATOMIC_BLOCK(ATOMIC_RESTORESTATE) {
        written = at;
        UCSR0B = _BV(RXEN0) | _BV(TXEN0) | _BV(RXCIE0) | _BV(UDRIE0);
    }
    return count;
}

void lr_port_flush(void) {}

#endif
