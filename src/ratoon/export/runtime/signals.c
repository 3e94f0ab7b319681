/* From a signal's values to its planes. */

/* size * 2^shift, rounded towards 0, with its sign, less the centre, within the planes' range. */
static inline plane_sample scaled_sample(int is_negative, int32_t size, int shift, int32_t centre) {
    const int32_t most = (int32_t)1 << 30;
    size = shift < 0 ? size >> Min(-shift, 31) : size > most >> Min(shift, 31) ? most : size << Min(shift, 30);
    size = (is_negative ? -size : size) - centre;
    return (plane_sample)(size > LARGEST ? LARGEST : size < -LARGEST ? -LARGEST : size);
}

static plane_sample sample_of_int16(int16_t value, const struct channel *channel) {
    return scaled_sample(value < 0, value < 0 ? -(int32_t)value : value, STORED(channel->exponent),
                         STORED(channel->centre));
}

static plane_sample sample_of_float(float value, const struct channel *channel) {
    const uint32_t bits = bits_of(value);
    const int shift = (int)(bits >> 23 & 255) - 150 + STORED(channel->exponent);
    if (bits << 1 > 0xFF000000) return MISSING;
    return scaled_sample((int)(bits >> 31), (int32_t)((bits & 0x7FFFFF) | 0x800000), shift, STORED(channel->centre));
}

static plane_sample sample_of_double(double value, const struct channel *channel) {
    volatile double moved = value - channel->origin;
    const double scaled = moved * channel->factor, most = 1073741824.0;
    if (is_missing_double(value)) return MISSING;
    const int32_t whole = (int32_t)(scaled > most ? most : scaled < -most ? -most : scaled);
    return scaled_sample(whole < 0, whole < 0 ? -whole : whole, 0, channel->centre);
}

/* In place: the result starts half a scale earlier, where nothing is still to be read. */
static plane_sample *smooth(plane_sample *x, int scale) {
    plane_sample *const result = x - scale / 2;
    for (int t = 0; t < $$_LENGTH; ++t) result[t] = (plane_sample)plane_value(x, $$_LENGTH, t, scale, 0);
    return result;
}

static void write_plane(const plane_sample *x, const struct plane *plane, const plane_cut *cuts, uint8_t *out) {
    const int scale = STORED(plane->scale), order = STORED(plane->order), bits = STORED(plane->bits);
    for (int t = 0; t < $$_LENGTH; ++t)
        out[t] = plane_level(order == 0 ? x[t] : plane_value(x, $$_LENGTH, t, scale, order), cuts, bits);
}

static void mend_gaps(plane_sample *x) { fill_gaps(x, $$_LENGTH, MISSING); }

/* Makes the next plane. Its channel must have been loaded into the end of the row. */
static void next_plane($_planes *p, const struct plane *plane, uint8_t *input) {
    if (STORED(plane->loads)) {
        p->x = p->row + DRIFT, p->scale = 1;
        mend_gaps(p->x);
        INSPECT(p->x, STORED(plane->channel), input);
    }
    for (; p->scale < STORED(plane->scale); p->scale *= 2) p->x = smooth(p->x, p->scale);
    if (STORED(plane->bits) > 0) write_plane(p->x, plane, plane_cuts + STORED(plane->first_cut), input + STORED(plane->place));
}
