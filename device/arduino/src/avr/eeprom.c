/* What outlasts a reset: the board's id, a count of its starts, and the core's storage. */
#include <avr/eeprom.h>
#include <avr/wdt.h>

#include "../core/link/bytes.h"
#include "avr.h"

#define ID_SIZE 6
#define COUNTERS 16 /* that take turns, since a cell is made for 100,000 writes */
#define ID_AT ((uint8_t *)0)
#define ID_CRC_AT ((uint32_t *)ID_SIZE)
#define COUNTERS_AT (ID_AT + ID_SIZE + 4)
#define STORAGE_AT (COUNTERS_AT + COUNTERS)
#define TIMINGS_PER_BYTE 4

char lr_avr_id[2 + 2 * ID_SIZE + 1] = "lr";
uint32_t lr_avr_boot;

uint8_t lr_port_load(uint16_t address) {
    return eeprom_read_byte(STORAGE_AT + address);
}

void lr_port_store(uint16_t address, uint8_t byte) {
    wdt_reset(); /* the session may have ended only in this step, and a byte takes 3.4 ms */
    eeprom_update_byte(STORAGE_AT + address, byte);
}

static uint32_t add_cells(uint32_t crc, const uint8_t *from, uint8_t count) {
    while (count--) crc = lr_crc_add(crc, eeprom_read_byte(from++));
    return crc;
}

static uint32_t add_adc_noise(uint32_t crc) {
    ADMUX = _BV(REFS0);
    ADCSRA = _BV(ADEN) | _BV(ADSC) | _BV(ADPS2);
    while (ADCSRA & _BV(ADSC)) continue;
    return lr_crc_add(crc, (uint8_t)ADC);
}

/* The watchdog's oscillator jitters against the crystal. This takes one of its periods: 16 ms. */
static uint32_t add_watchdog_jitter(uint32_t crc) {
    uint16_t loops = 0;
    WDTCSR = _BV(WDIF) | _BV(WDIE);
    while (!(WDTCSR & _BV(WDIF))) loops++;
    return lr_crc_add(lr_crc_add(crc, (uint8_t)loops), (uint8_t)(loops >> 8));
}

/* The chip has no serial number, so its id is drawn from noise at the first start. */
static void draw_id(void) {
    uint32_t noise = LR_CRC_START;
    for (uint8_t at = 0; at < ID_SIZE; at++) {
        for (uint8_t n = 0; n < TIMINGS_PER_BYTE; n++) {
            noise = add_adc_noise(add_watchdog_jitter(noise));
        }
        eeprom_update_byte(ID_AT + at, (uint8_t)noise);
    }
    WDTCSR = _BV(WDIF);
    eeprom_update_dword(ID_CRC_AT, add_cells(LR_CRC_START, ID_AT, ID_SIZE));
}

static void count_this_start(void) {
    uint8_t sum = 0;
    for (uint8_t at = 0; at < COUNTERS; at++) sum += eeprom_read_byte(COUNTERS_AT + at);
    uint8_t *counter = COUNTERS_AT + sum % COUNTERS;
    eeprom_update_byte(counter, eeprom_read_byte(counter) + 1);
}

static char hex_digit(uint8_t value) {
    return value < 10 ? '0' + value : 'a' + value - 10;
}

/* Before main, and so before USB asks for the id. Interrupts are still off. */
__attribute__((constructor)) static void identify(void) {
    MCUSR = 0;
    wdt_disable(); /* it stays on after it has reset the chip */
    if (add_cells(LR_CRC_START, ID_AT, ID_SIZE) != eeprom_read_dword(ID_CRC_AT)) draw_id();
    for (uint8_t at = 0; at < ID_SIZE; at++) {
        uint8_t byte = eeprom_read_byte(ID_AT + at);
        lr_avr_id[2 + 2 * at] = hex_digit(byte >> 4);
        lr_avr_id[3 + 2 * at] = hex_digit(byte & 15);
    }
    count_this_start();
    uint32_t boot = add_adc_noise(add_cells(LR_CRC_START, ID_AT, STORAGE_AT - ID_AT));
    lr_avr_boot = boot ? boot : 1;
    ADCSRA = 0;
}
