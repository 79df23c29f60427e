<!-- options: slots=2 -->
<algo name="random" proto="Simple" nchannels="2" nchunksperloop="4" ngpus="3" coll="custom" inplace="1" maxBytes="2796202">
  <gpu id="0" i_chunks="4" o_chunks="4" s_chunks="4">
    <tb id="0" send="2" recv="-1" chan="0" />
  </gpu>
  <gpu id="1" i_chunks="4" o_chunks="4" s_chunks="4">
    <tb id="0" send="2" recv="-1" chan="1">
      <step s="0" type="s" srcbuf="i" srcoff="0" dstbuf="s" dstoff="0" cnt="3" depid="-1" deps="-1" hasdep="0" />
    </tb>
  </gpu>
  <gpu id="2" i_chunks="4" o_chunks="4" s_chunks="4">
    <tb id="0" send="-1" recv="-1" chan="0">
      <step s="0" type="re" srcbuf="i" srcoff="2" dstbuf="i" dstoff="0" cnt="1" depid="-1" deps="-1" hasdep="1" />
    </tb>
    <tb id="1" send="-1" recv="0" chan="0" />
    <tb id="2" send="-1" recv="1" chan="1">
      <step s="0" type="nop" srcbuf="i" srcoff="-1" dstbuf="i" dstoff="-1" cnt="0" depid="0" deps="0" hasdep="0" />
      <step s="1" type="rrc" srcbuf="o" srcoff="1" dstbuf="o" dstoff="0" cnt="3" depid="-1" deps="-1" hasdep="0" />
    </tb>
  </gpu>
</algo>
