"""The stock models. Both were trained on simulation alone; their cards lie beside them."""

from pathlib import Path

ULTRASONIC = Path(__file__).with_name("ultrasonic.onnx")
ACCELEROMETER = Path(__file__).with_name("accelerometer.onnx")
