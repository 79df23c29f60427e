<!-- schedules/exchange_allreduce_2.xml, but one cnt has a space before its equals sign, so the loaders read 0. -->
<!-- expect: loader-mismatch -->
<algo name="exchange_allreduce_2" proto="Simple" nchannels="1" nchunksperloop="3" ngpus="2" coll="allreduce" inplace="1" outofplace="0" minBytes="0" maxBytes="134217728">
  <gpu id="0" i_chunks="3" o_chunks="0" s_chunks="3">
    <tb id="0" send="1" recv="1" chan="0">
      <step s="0" type="s" srcbuf="i" srcoff="0" dstbuf="i" dstoff="0" cnt ="3" depid="-1" deps="-1" hasdep="0"/>
      <step s="1" type="r" srcbuf="s" srcoff="0" dstbuf="s" dstoff="0" cnt="3" depid="-1" deps="-1" hasdep="1"/>
    </tb>
    <tb id="1" send="-1" recv="-1" chan="0">
      <step s="0" type="re" srcbuf="s" srcoff="0" dstbuf="i" dstoff="0" cnt="3" depid="0" deps="1" hasdep="0"/>
    </tb>
  </gpu>
  <gpu id="1" i_chunks="3" o_chunks="0" s_chunks="3">
    <tb id="0" send="0" recv="0" chan="0">
      <step s="0" type="r" srcbuf="s" srcoff="0" dstbuf="s" dstoff="0" cnt="3" depid="-1" deps="-1" hasdep="0"/>
      <step s="1" type="s" srcbuf="i" srcoff="0" dstbuf="i" dstoff="0" cnt="3" depid="-1" deps="-1" hasdep="1"/>
    </tb>
    <tb id="1" send="-1" recv="-1" chan="0">
      <step s="0" type="re" srcbuf="s" srcoff="0" dstbuf="i" dstoff="0" cnt="3" depid="0" deps="1" hasdep="0"/>
    </tb>
  </gpu>
</algo>
