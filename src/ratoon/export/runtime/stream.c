/* What every stream does with its frames, which are samples of logs or spectra of sound. */

/* Forgets the frames that the next window lacks. A count below 0 is of frames to pass over. */
static void drop_hop($_stream *stream) {
    const volatile frame_value *from = stream->frames + Min(HOP_FRAMES, FRAMES) * FRAME_WIDTH;
    stream->count -= HOP_FRAMES;
    for (int32_t i = 0; i < stream->count * FRAME_WIDTH; ++i) stream->frames[i] = from[i];
}

static int run_steps($_stream *stream, int32_t due) {
    for (; due > 0 && stream->step < STEPS; --due) {
        const int32_t step = stream->step++;
        if (step >= FRONT_STEPS) score_step(&stream->work, stream->input, step - FRONT_STEPS);
        else front_step(stream, (int)step);
        if (stream->step == FRONT_STEPS) drop_hop(stream);
        if (stream->step == STEPS) return stream->answer = end_window(stream);
    }
    return $$_WAITING;
}
