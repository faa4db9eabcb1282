"""Keeps a WebGPU buffer from each frame, unless it has an argument."""

import sys

import wgpu

device = wgpu.gpu.request_adapter_sync().request_device_sync()
kept = []
for _ in range(60):
    buffer = device.create_buffer(size=4096, usage=wgpu.BufferUsage.COPY_DST)  # @buffer
    encoder = device.create_command_encoder()
    encoder.clear_buffer(buffer)
    device.queue.submit([encoder.finish()])
    if len(sys.argv) == 1:
        kept.append(buffer)
