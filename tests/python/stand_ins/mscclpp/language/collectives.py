class AllReduce:
    name = "allreduce"

    def __init__(self, num_ranks, chunk_factor, inplace):
        self.inplace, self.outputs = inplace, num_ranks * chunk_factor
        self.inputs = chunk_factor if self.name == "allgather" else self.outputs


class AllGather(AllReduce):
    name = "allgather"
