"""The torch loop that every learner trains with. It seeds, checkpoints, resumes and runs under `torchrun`."""
