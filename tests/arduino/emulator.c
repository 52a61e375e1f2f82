/* An Uno or a Leonardo in simavr, with wires on its pins and a computer on its serial port.
 *
 * A pin is 8 times its port, from B as 0, plus its bit. Times are in the chip's cycles.
 */
#include <avr_adc.h>
#include <avr_extint.h>
#include <avr_ioport.h>
#include <avr_uart.h>
#include <avr_usb.h>
#include <sim_avr.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { PORTS = 5, PINS = 8 * PORTS, PINB = 0x23, TCCR1B = 0x81, UCSR0A = 0xC0, UBRR0L = 0xC4 };
enum { UDCON = 0xE0, UDINT = 0xE1, UDIEN = 0xE2, SOF = 4, USB_GENERAL_VECTOR = 10 };
enum { CDC_OUT = 2, CDC_IN = 3, PACKET = 64 };
enum { MS = 16000, POLL = 80, QUEUE = 1 << 16 };

/* What the chip has done: sent a byte, or driven a pin to 0, to 1, or with 2 not at all. */
enum { SENT = 255, RESET = 254 };
typedef struct {
    uint64_t cycle;
    uint32_t what, value;
} deed;

typedef struct {
    avr_t *avr;
    bool has_usb, is_dirty, is_reading;
    int ports, usb_steps;
    uint8_t outside[PORTS], driven[PINS];
    int8_t wired_from[PINS];
    uint16_t millivolts[16], lowest_sp;
    unsigned seed;
    uint64_t next_poll, next_frame, next_byte, next_usb_step, clock_start;
    deed edges[QUEUE], deeds[QUEUE];
    int edges_made, edge_count, deed_count;
    uint8_t incoming[QUEUE];
    int delivered, incoming_count;
} board;

static void note(board *it, int what, int value) {
    if (it->deed_count == QUEUE) abort();
    it->deeds[it->deed_count++] = (deed){it->avr->cycle, what, value};
}

static avr_irq_t *port_irq(board *it, int port, int which) {
    return avr_io_getirq(it->avr, AVR_IOCTL_IOPORT_GETIRQ('B' + port), which);
}

void set_pin(board *it, int pin, int level) {
    int port = pin / 8;
    it->outside[port] = (it->outside[port] & ~(1 << pin % 8)) | level << pin % 8;
    avr_ioport_external_t pulls = {.name = 'B' + port, .mask = 0xFF, .value = it->outside[port]};
    avr_ioctl(it->avr, AVR_IOCTL_IOPORT_SET_EXTERNAL('B' + port), &pulls);
    avr_raise_irq(port_irq(it, port, pin % 8), level);
}

/* A wire has a resistor to ground. */
static void follow_outputs(board *it) {
    it->is_dirty = false;
    for (int pin = 0; pin < 8 * it->ports; pin++) {
        const uint8_t *registers = it->avr->data + PINB + 3 * (pin / 8);
        int driven = registers[1] >> pin % 8 & 1 ? registers[2] >> pin % 8 & 1 : 2;
        if (driven == it->driven[pin]) continue;
        note(it, pin, it->driven[pin] = driven);
        for (int other = 0; other < PINS; other++) {
            if (it->wired_from[other] == pin) set_pin(it, other, driven == 1);
        }
    }
}

static void on_port(avr_irq_t *irq, uint32_t value, void *it) {
    (void)irq, (void)value;
    ((board *)it)->is_dirty = true;
}

static void on_byte(avr_irq_t *irq, uint32_t value, void *it) {
    (void)irq;
    note(it, SENT, value);
}

/* simavr's timer counts from 0 again when its prescaler is set. */
static void on_prescaler(avr_irq_t *irq, uint32_t value, void *param) {
    board *it = param;
    (void)irq;
    if (value == 2) it->clock_start = it->avr->cycle;
}

/* Each conversion has a count of noise. */
static void on_conversion(avr_irq_t *irq, uint32_t value, void *param) {
    board *it = param;
    (void)irq, (void)value;
    for (int channel = 0; channel < 8; channel++) {
        avr_irq_t *input = avr_io_getirq(it->avr, AVR_IOCTL_ADC_GETIRQ, channel);
        avr_raise_irq(input, it->millivolts[channel] + rand_r(&it->seed) % 6);
    }
}

static int usb(board *it, uint32_t request, int pipe, uint8_t *bytes, uint32_t *size) {
    struct avr_io_usb transfer = {pipe, *size, bytes};
    int result = avr_ioctl(it->avr, request, &transfer);
    *size = transfer.sz;
    return result;
}

/* Resets the bus once the board has attached, and then configures it. */
static void enumerate(board *it) {
    uint8_t configure[PACKET] = {0x00, 9, 1};
    uint32_t size = 8;
    if (it->avr->data[UDCON] & 1 || it->avr->cycle < it->next_usb_step) return;
    it->next_usb_step = it->avr->cycle + MS;
    switch (it->usb_steps++) {
    case 1: usb(it, AVR_IOCTL_USB_RESET, 0, configure, &size); break;
    case 2: usb(it, AVR_IOCTL_USB_SETUP, 0, configure, &size); break;
    case 3: usb(it, AVR_IOCTL_USB_READ, 0, configure, &size); break;
    }
}

/* simavr makes no starts of frames, whose interrupt takes the chip's time. */
static void start_frame(board *it) {
    it->next_frame = it->avr->cycle + MS;
    it->avr->data[UDINT] |= SOF;
    for (int n = 0; it->avr->data[UDIEN] & SOF && n < it->avr->interrupts.vector_count; n++) {
        avr_int_vector_t *vector = it->avr->interrupts.vector[n];
        if (vector->vector == USB_GENERAL_VECTOR) avr_raise_interrupt(it->avr, vector);
    }
}

static void poll_usb(board *it) {
    if (it->usb_steps < 4) return enumerate(it);
    if (it->avr->cycle >= it->next_frame) start_frame(it);
    uint8_t packet[PACKET];
    uint32_t size = PACKET;
    if (it->is_reading && !usb(it, AVR_IOCTL_USB_READ, CDC_IN, packet, &size)) {
        for (uint32_t n = 0; n < size; n++) note(it, SENT, packet[n]);
    }
    size = it->incoming_count - it->delivered;
    if (size > PACKET) size = PACKET;
    if (size && !usb(it, AVR_IOCTL_USB_WRITE, CDC_OUT, it->incoming + it->delivered, &size)) {
        it->delivered += size;
    }
}

int baud(board *it) {
    int cycles_per_bit = (it->avr->data[UBRR0L] + 1) * (it->avr->data[UCSR0A] & 2 ? 8 : 16);
    return 1000 * MS / cycles_per_bit;
}

/* simavr counts a parity bit into each byte. */
static void feed_uart(board *it) {
    if (it->delivered == it->incoming_count || it->avr->cycle < it->next_byte) return;
    it->next_byte = it->avr->cycle + 11 * 1000 * MS / baud(it);
    avr_irq_t *input = avr_io_getirq(it->avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_INPUT);
    avr_raise_irq(input, it->incoming[it->delivered++]);
}

/* No sketch here interrupts on a level, and simavr would look at each low pin in every cycle. */
static void ignore_low_levels(board *it) {
    for (int number = 0; number < 7; number++) avr_extint_set_strict_lvl_trig(it->avr, number, 0);
}

static void after_reset(board *it) {
    note(it, RESET, 0);
    for (int port = 0; port < it->ports; port++) {
        it->avr->data[PINB + 3 * port] = it->outside[port];
        avr_raise_irq(port_irq(it, port, IOPORT_IRQ_REG_PORT), 0); /* simavr tells only changes */
        avr_raise_irq(port_irq(it, port, IOPORT_IRQ_DIRECTION_ALL), 0);
    }
    it->usb_steps = 0;
    ignore_low_levels(it);
    it->delivered = it->incoming_count;
    follow_outputs(it);
}

static void never_sleep(avr_t *avr, avr_cycle_count_t cycles) {
    (void)avr, (void)cycles;
}

board *create(const char *chip, uint8_t *flash, int size, int starts_at, unsigned seed) {
    board *it = calloc(1, sizeof *it);
    avr_t *avr = it->avr = avr_make_mcu_by_name(chip);
    avr_init(avr);
    avr->frequency = 1000 * MS;
    avr->vcc = avr->avcc = avr->aref = 5000;
    avr->sleep = never_sleep;
    avr_loadcode(avr, flash, size, 0);
    avr->codeend = avr->flashend;
    avr->pc = avr->reset_pc = starts_at;
    it->has_usb = !strcmp(chip, "atmega32u4");
    it->ports = it->has_usb ? 5 : 3;
    it->seed = seed;
    it->is_reading = true;
    it->lowest_sp = avr->ramend;
    ignore_low_levels(it);
    memset(it->wired_from, -1, PINS);
    memset(it->driven, 2, PINS);
    for (int pin = 0; pin < 8 * it->ports; pin++) set_pin(it, pin, 1);
    for (int port = 0; port < it->ports; port++) {
        avr_irq_register_notify(port_irq(it, port, IOPORT_IRQ_REG_PORT), on_port, it);
        avr_irq_register_notify(port_irq(it, port, IOPORT_IRQ_DIRECTION_ALL), on_port, it);
    }
    for (int channel = 0; channel < 16; channel++) it->millivolts[channel] = 2500;
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_OUT_TRIGGER),
                            on_conversion, it);
    avr_irq_t *prescaler = avr_iomem_getirq(avr, TCCR1B, NULL, AVR_IOMEM_IRQ_ALL);
    avr_irq_register_notify(prescaler, on_prescaler, it);
    if (!it->has_usb) {
        avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT),
                                on_byte, it);
    }
    return it;
}

/* Returns how many deeds there have been since the last call. */
int run(board *it, uint64_t until, deed *deeds) {
    avr_t *avr = it->avr;
    uint32_t no_flags = 0; /* or the UART would print, and sleep */
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &no_flags);
    while (avr->cycle < until) {
        if (avr_run(avr) > cpu_Sleeping) abort();
        if (avr->pc == avr->reset_pc) after_reset(it);
        if (it->is_dirty) follow_outputs(it);
        while (it->edges_made < it->edge_count && it->edges[it->edges_made].cycle <= avr->cycle) {
            deed *edge = &it->edges[it->edges_made++];
            set_pin(it, edge->what, edge->value);
        }
        if (avr->cycle >= it->next_poll) {
            it->next_poll = avr->cycle + (it->has_usb ? POLL : POLL / 4);
            it->has_usb ? poll_usb(it) : feed_uart(it);
            uint16_t sp = avr->data[R_SPL] | avr->data[R_SPH] << 8;
            if (avr->sreg[S_I] && sp < it->lowest_sp) it->lowest_sp = sp;
        }
    }
    int count = it->deed_count;
    memcpy(deeds, it->deeds, count * sizeof *deeds);
    it->deed_count = 0;
    return count;
}

/* In the order of their times. */
void schedule(board *it, uint64_t cycle, int pin, int level) {
    if (it->edges_made == it->edge_count) it->edges_made = it->edge_count = 0;
    if (it->edge_count == QUEUE) abort();
    it->edges[it->edge_count++] = (deed){cycle, pin, level};
}

void send_bytes(board *it, const uint8_t *bytes, int size) {
    if (it->delivered == it->incoming_count) it->delivered = it->incoming_count = 0;
    if (it->incoming_count + size > QUEUE) return;
    memcpy(it->incoming + it->incoming_count, bytes, size);
    it->incoming_count += size;
}

/* As by the reset pin, which the bootloader can tell. */
void reset(board *it) {
    avr_reset(it->avr);
    avr_regbit_set(it->avr, it->avr->reset_flags.extrf);
    after_reset(it);
}

/* A stage on USB's control pipe: 0 is the request, 1 its data, and 2 the answer. Gives its size. */
int control(board *it, int stage, uint8_t *bytes, uint32_t size) {
    const uint32_t requests[] = {AVR_IOCTL_USB_SETUP, AVR_IOCTL_USB_WRITE, AVR_IOCTL_USB_READ};
    return usb(it, requests[stage], 0, bytes, &size) ? -1 : (int)size;
}

int send_empty_packet(board *it) {
    uint32_t size = 0;
    return usb(it, AVR_IOCTL_USB_WRITE, CDC_OUT, it->incoming, &size);
}

void wire(board *it, int from, int to) {
    it->wired_from[to] = from;
    set_pin(it, to, it->driven[from] == 1);
}

void set_volts(board *it, int channel, int millivolts) { it->millivolts[channel] = millivolts; }
void set_reading(board *it, bool is_reading) { it->is_reading = is_reading; }
uint64_t clock_start(board *it) { return it->clock_start; }
uint64_t now(board *it) { return it->avr->cycle; }
int deepest_stack(board *it) { return it->avr->ramend - it->lowest_sp; }

void destroy(board *it) {
    avr_terminate(it->avr);
    free(it);
}
