"""The TFX pipeline. It needs the extra `tfx`."""
