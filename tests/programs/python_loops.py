"""Usage: python_loops.py LIBRARY ROUNDS. Sound loops over libraries that use OpenCL or Vulkan."""

import sys

import numpy


def gpyfft(rounds):
    import pyopencl.array
    from gpyfft.fft import FFT

    queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
    for number in rounds:
        signal = pyopencl.array.to_device(queue, numpy.ones(64 << number % 3, "c8"))
        FFT(queue.context, queue, signal).enqueue()[0].wait()
        signal.get()


def opencv(rounds):
    import cv2

    background = cv2.createBackgroundSubtractorMOG2()
    for _ in rounds:
        image = cv2.UMat(numpy.random.randint(0, 255, (96, 128), "u1"))
        background.apply(image)
        cv2.Canny(image, 50, 100).get()


def tinygrad(rounds):
    from tinygrad import Context, Tensor, nn

    layers = [nn.Linear(32, 32) for _ in range(6)]
    optimizer = nn.optim.Adam(nn.state.get_parameters(layers))
    with Context(TRAINING=1):
        for _ in rounds:
            optimizer.zero_grad()
            loss = Tensor.randn(8, 32).sequential(layers).square().mean().backward()
            optimizer.step()
            loss.item()


def pygfx(rounds):
    """Its cache keeps the buffers of the last 128 lines."""
    import pygfx
    from rendercanvas.offscreen import RenderCanvas

    canvas = RenderCanvas(size=(64, 64))
    renderer, camera, scene = pygfx.WgpuRenderer(canvas), pygfx.PerspectiveCamera(), pygfx.Scene()
    canvas.request_draw(lambda: renderer.render(scene, camera))
    for _ in rounds:
        points = pygfx.Geometry(positions=numpy.random.rand(50, 3).astype("f4"))
        scene.clear()
        scene.add(pygfx.Line(points, pygfx.LineMaterial()))
        canvas.draw()


globals()[sys.argv[1]](range(int(sys.argv[2])))
