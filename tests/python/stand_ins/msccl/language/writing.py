from xml.etree import ElementTree


def add(parent, tag, **attributes):
    return ElementTree.SubElement(parent, tag, {name: str(value) for name, value in attributes.items()})


def add_block(gpu, number, blocks):
    ops = blocks[number].ops
    block = add(gpu, "tb", id=number, chan=ops[-1].channel,
                send=next((op.recv_match.rank for op in ops if op.is_send()), -1),
                recv=next((op.send_match.rank for op in ops if op.send_match), -1))
    wait = None
    for position, op in enumerate(ops):
        if op.inst == "nop":
            other, step = op.depends
            wait = {"depid": other, "deps": [awaited.step for awaited in blocks[other].ops].index(step)}
            add(block, "step", s=position, type="nop", srcbuf="i", srcoff=-1, dstbuf="o", dstoff=-1, cnt=0, hasdep=0,
                **wait)
        else:
            # The loaders want a wait on the step that follows a nop, so it repeats the last.
            add(block, "step", s=position, type=op.inst, srcbuf=op.src.buffer.value, srcoff=op.src.start,
                dstbuf=op.dst.buffer.value, dstoff=op.dst.start, cnt=1, hasdep=1, **wait or {"depid": -1, "deps": -1})
            wait = None


def to_xml(program, ir):
    collective, chunks = program.collective, program.collective.chunks * program.instances
    algo = add(ElementTree.Element("file"), "algo", name=program.name, proto=program.protocol, nchunksperloop=chunks,
               nchannels=max((block.ops[-1].channel for gpu in ir.gpus for block in gpu.threadblocks), default=0) + 1,
               ngpus=program.num_ranks, coll=collective.name, inplace=int(collective.inplace))
    for gpu in ir.gpus:
        element = add(algo, "gpu", id=gpu.rank, i_chunks=chunks, o_chunks=0 if collective.inplace else chunks,
                      s_chunks=0)
        for number in range(len(gpu.threadblocks)):
            add_block(element, number, gpu.threadblocks)
    return ElementTree.tostring(algo, encoding="unicode")
