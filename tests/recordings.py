"""Generated audio and video. `python -m tests.recordings` writes the clips of the bundled example."""

from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw

RATE = 16_000
FRAMES_A_SECOND = 10
SECRET = "secret-condition"


def write_recording(path, seconds=1, *, video="libx264", sound="aac", pixels="yuv420p", draw=None, turned=0, crf=28):
    """A tone and a moving picture, with SECRET in their metadata. `draw` gives the frame at a time."""
    draw = draw or (lambda time: Image.new("RGB", (64, 48), (int(200 * time / seconds), 90, 160)))
    with av.open(str(path), "w") as file:
        file.metadata.update(title=SECRET, comment=SECRET)
        if video:
            picture = file.add_stream(video, FRAMES_A_SECOND, {"crf": str(crf), "preset": "veryfast"})
            (picture.width, picture.height), picture.pix_fmt = draw(0).size, pixels
            picture.metadata["handler_name"] = SECRET
            if turned:
                picture.set_display_rotation(turned)
        if sound:
            track = file.add_stream(sound, RATE, layout="mono")
            track.bit_rate = 24_000
            times = np.arange(int(seconds * RATE)) / RATE
            levels = (3000 * np.sin(np.pi * times) ** 2 * np.sin(2 * np.pi * 440 * times)).astype("int16")
            tone = av.AudioFrame.from_ndarray(levels[None], "s16", "mono")
            tone.sample_rate, tone.pts = RATE, 0
            file.mux([*track.encode(tone), *track.encode()])
        if video:
            for number in range(int(seconds * FRAMES_A_SECOND)):
                file.mux(picture.encode(av.VideoFrame.from_image(draw(number / FRAMES_A_SECOND))))
            file.mux(picture.encode())
    return path


def _ball(speed):
    def draw(time):
        frame = Image.new("RGB", (480, 270), "#e9f1f7")
        pen, x = ImageDraw.Draw(frame), 40 + speed * time
        pen.text((240, 30), "GENERATED PLACEHOLDER", "#1d2730", anchor="mm", font_size=22)
        pen.ellipse((x - 20, 115, x + 20, 155), "#24597f")
        return frame

    return draw


if __name__ == "__main__":
    from experiment.design.loading import bundled_path

    SECRET = "Generated placeholder"
    for name, speed in ("slow", 50), ("fast", 130):
        write_recording(Path(bundled_path("video").parent, "clips", f"{name}.mp4"), 3, draw=_ball(speed))
