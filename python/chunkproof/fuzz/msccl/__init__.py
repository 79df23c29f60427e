"""Programs for msccl-tools and its forks."""
