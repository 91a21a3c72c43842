"""One module per question: check the arguments, run the kernels, build the frame."""
