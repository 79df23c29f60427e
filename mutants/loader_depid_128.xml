<!-- schedules/exchange_allreduce_2.xml, but empty blocks push rank 0's exchange to block 128, which a depid of 8
     bits cannot name. -->
<!-- expect: loader-mismatch -->
<algo name="exchange_allreduce_2" proto="Simple" nchannels="1" nchunksperloop="3" ngpus="2" coll="allreduce" inplace="1" outofplace="0" minBytes="0" maxBytes="134217728">
  <gpu id="0" i_chunks="3" o_chunks="0" s_chunks="3">
    <tb id="0" send="-1" recv="-1" chan="0">
      <step s="0" type="re" srcbuf="s" srcoff="0" dstbuf="i" dstoff="0" cnt="3" depid="128" deps="1" hasdep="0"/>
    </tb>
    <tb id="1" send="-1" recv="-1" chan="0"/>
    <tb id="2" send="-1" recv="-1" chan="0"/>
    <tb id="3" send="-1" recv="-1" chan="0"/>
    <tb id="4" send="-1" recv="-1" chan="0"/>
    <tb id="5" send="-1" recv="-1" chan="0"/>
    <tb id="6" send="-1" recv="-1" chan="0"/>
    <tb id="7" send="-1" recv="-1" chan="0"/>
    <tb id="8" send="-1" recv="-1" chan="0"/>
    <tb id="9" send="-1" recv="-1" chan="0"/>
    <tb id="10" send="-1" recv="-1" chan="0"/>
    <tb id="11" send="-1" recv="-1" chan="0"/>
    <tb id="12" send="-1" recv="-1" chan="0"/>
    <tb id="13" send="-1" recv="-1" chan="0"/>
    <tb id="14" send="-1" recv="-1" chan="0"/>
    <tb id="15" send="-1" recv="-1" chan="0"/>
    <tb id="16" send="-1" recv="-1" chan="0"/>
    <tb id="17" send="-1" recv="-1" chan="0"/>
    <tb id="18" send="-1" recv="-1" chan="0"/>
    <tb id="19" send="-1" recv="-1" chan="0"/>
    <tb id="20" send="-1" recv="-1" chan="0"/>
    <tb id="21" send="-1" recv="-1" chan="0"/>
    <tb id="22" send="-1" recv="-1" chan="0"/>
    <tb id="23" send="-1" recv="-1" chan="0"/>
    <tb id="24" send="-1" recv="-1" chan="0"/>
    <tb id="25" send="-1" recv="-1" chan="0"/>
    <tb id="26" send="-1" recv="-1" chan="0"/>
    <tb id="27" send="-1" recv="-1" chan="0"/>
    <tb id="28" send="-1" recv="-1" chan="0"/>
    <tb id="29" send="-1" recv="-1" chan="0"/>
    <tb id="30" send="-1" recv="-1" chan="0"/>
    <tb id="31" send="-1" recv="-1" chan="0"/>
    <tb id="32" send="-1" recv="-1" chan="0"/>
    <tb id="33" send="-1" recv="-1" chan="0"/>
    <tb id="34" send="-1" recv="-1" chan="0"/>
    <tb id="35" send="-1" recv="-1" chan="0"/>
    <tb id="36" send="-1" recv="-1" chan="0"/>
    <tb id="37" send="-1" recv="-1" chan="0"/>
    <tb id="38" send="-1" recv="-1" chan="0"/>
    <tb id="39" send="-1" recv="-1" chan="0"/>
    <tb id="40" send="-1" recv="-1" chan="0"/>
    <tb id="41" send="-1" recv="-1" chan="0"/>
    <tb id="42" send="-1" recv="-1" chan="0"/>
    <tb id="43" send="-1" recv="-1" chan="0"/>
    <tb id="44" send="-1" recv="-1" chan="0"/>
    <tb id="45" send="-1" recv="-1" chan="0"/>
    <tb id="46" send="-1" recv="-1" chan="0"/>
    <tb id="47" send="-1" recv="-1" chan="0"/>
    <tb id="48" send="-1" recv="-1" chan="0"/>
    <tb id="49" send="-1" recv="-1" chan="0"/>
    <tb id="50" send="-1" recv="-1" chan="0"/>
    <tb id="51" send="-1" recv="-1" chan="0"/>
    <tb id="52" send="-1" recv="-1" chan="0"/>
    <tb id="53" send="-1" recv="-1" chan="0"/>
    <tb id="54" send="-1" recv="-1" chan="0"/>
    <tb id="55" send="-1" recv="-1" chan="0"/>
    <tb id="56" send="-1" recv="-1" chan="0"/>
    <tb id="57" send="-1" recv="-1" chan="0"/>
    <tb id="58" send="-1" recv="-1" chan="0"/>
    <tb id="59" send="-1" recv="-1" chan="0"/>
    <tb id="60" send="-1" recv="-1" chan="0"/>
    <tb id="61" send="-1" recv="-1" chan="0"/>
    <tb id="62" send="-1" recv="-1" chan="0"/>
    <tb id="63" send="-1" recv="-1" chan="0"/>
    <tb id="64" send="-1" recv="-1" chan="0"/>
    <tb id="65" send="-1" recv="-1" chan="0"/>
    <tb id="66" send="-1" recv="-1" chan="0"/>
    <tb id="67" send="-1" recv="-1" chan="0"/>
    <tb id="68" send="-1" recv="-1" chan="0"/>
    <tb id="69" send="-1" recv="-1" chan="0"/>
    <tb id="70" send="-1" recv="-1" chan="0"/>
    <tb id="71" send="-1" recv="-1" chan="0"/>
    <tb id="72" send="-1" recv="-1" chan="0"/>
    <tb id="73" send="-1" recv="-1" chan="0"/>
    <tb id="74" send="-1" recv="-1" chan="0"/>
    <tb id="75" send="-1" recv="-1" chan="0"/>
    <tb id="76" send="-1" recv="-1" chan="0"/>
    <tb id="77" send="-1" recv="-1" chan="0"/>
    <tb id="78" send="-1" recv="-1" chan="0"/>
    <tb id="79" send="-1" recv="-1" chan="0"/>
    <tb id="80" send="-1" recv="-1" chan="0"/>
    <tb id="81" send="-1" recv="-1" chan="0"/>
    <tb id="82" send="-1" recv="-1" chan="0"/>
    <tb id="83" send="-1" recv="-1" chan="0"/>
    <tb id="84" send="-1" recv="-1" chan="0"/>
    <tb id="85" send="-1" recv="-1" chan="0"/>
    <tb id="86" send="-1" recv="-1" chan="0"/>
    <tb id="87" send="-1" recv="-1" chan="0"/>
    <tb id="88" send="-1" recv="-1" chan="0"/>
    <tb id="89" send="-1" recv="-1" chan="0"/>
    <tb id="90" send="-1" recv="-1" chan="0"/>
    <tb id="91" send="-1" recv="-1" chan="0"/>
    <tb id="92" send="-1" recv="-1" chan="0"/>
    <tb id="93" send="-1" recv="-1" chan="0"/>
    <tb id="94" send="-1" recv="-1" chan="0"/>
    <tb id="95" send="-1" recv="-1" chan="0"/>
    <tb id="96" send="-1" recv="-1" chan="0"/>
    <tb id="97" send="-1" recv="-1" chan="0"/>
    <tb id="98" send="-1" recv="-1" chan="0"/>
    <tb id="99" send="-1" recv="-1" chan="0"/>
    <tb id="100" send="-1" recv="-1" chan="0"/>
    <tb id="101" send="-1" recv="-1" chan="0"/>
    <tb id="102" send="-1" recv="-1" chan="0"/>
    <tb id="103" send="-1" recv="-1" chan="0"/>
    <tb id="104" send="-1" recv="-1" chan="0"/>
    <tb id="105" send="-1" recv="-1" chan="0"/>
    <tb id="106" send="-1" recv="-1" chan="0"/>
    <tb id="107" send="-1" recv="-1" chan="0"/>
    <tb id="108" send="-1" recv="-1" chan="0"/>
    <tb id="109" send="-1" recv="-1" chan="0"/>
    <tb id="110" send="-1" recv="-1" chan="0"/>
    <tb id="111" send="-1" recv="-1" chan="0"/>
    <tb id="112" send="-1" recv="-1" chan="0"/>
    <tb id="113" send="-1" recv="-1" chan="0"/>
    <tb id="114" send="-1" recv="-1" chan="0"/>
    <tb id="115" send="-1" recv="-1" chan="0"/>
    <tb id="116" send="-1" recv="-1" chan="0"/>
    <tb id="117" send="-1" recv="-1" chan="0"/>
    <tb id="118" send="-1" recv="-1" chan="0"/>
    <tb id="119" send="-1" recv="-1" chan="0"/>
    <tb id="120" send="-1" recv="-1" chan="0"/>
    <tb id="121" send="-1" recv="-1" chan="0"/>
    <tb id="122" send="-1" recv="-1" chan="0"/>
    <tb id="123" send="-1" recv="-1" chan="0"/>
    <tb id="124" send="-1" recv="-1" chan="0"/>
    <tb id="125" send="-1" recv="-1" chan="0"/>
    <tb id="126" send="-1" recv="-1" chan="0"/>
    <tb id="127" send="-1" recv="-1" chan="0"/>
    <tb id="128" send="1" recv="1" chan="0">
      <step s="0" type="s" srcbuf="i" srcoff="0" dstbuf="i" dstoff="0" cnt="3" depid="-1" deps="-1" hasdep="0"/>
      <step s="1" type="r" srcbuf="s" srcoff="0" dstbuf="s" dstoff="0" cnt="3" depid="-1" deps="-1" hasdep="1"/>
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
