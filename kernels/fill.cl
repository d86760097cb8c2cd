// Clears buffers. clEnqueueFillBuffer is reported to write garbage on Apple silicon.

kernel void fill(global int *words, int count, int word) {
    int first = (int)get_global_id(0) * LANES;
    if (first <= count - LANES) {
        STORE((vint)word, words + first);
        return;
    }
    for (int i = first; i < count; i++) words[i] = word;
}
