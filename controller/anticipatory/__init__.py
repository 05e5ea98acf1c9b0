"""The anticipatory strategy: every CAV plans against one forecast in which ramp vehicles have already merged.

`agents` reads a frame; `platoons` forecasts each lane and the time it will lose; `lanes` and `gaps` choose the
place that loses least; `approach` gets there softly; `strategy` turns all that into commands.
"""
