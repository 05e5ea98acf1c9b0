<?xml version='1.0' encoding='utf-8'?>
<routes xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="http://sumo.dlr.de/xsd/routes_file.xsd">
    <vType id="hdv" carFollowModel="Krauss" laneChangeModel="LC2013" tau="2.0" minGap="2.5" accel="2.5" decel="4.5" sigma="0.5" length="4.5" width="1.8" />
    <vType id="cav" carFollowModel="Krauss" laneChangeModel="LC2013" tau="1.5" minGap="1.5" accel="3.0" decel="3.5" sigma="0.0" length="4.5" width="1.8" />
    <route id="mainline" edges="upstream merge downstream" />
    <route id="ramp" edges="queue ramp merge downstream" />
    <vehicle id="mainline.0" type="cav" route="mainline" depart="1.05" departLane="1" departSpeed="27.77" speedFactor="0.9" />
    <vehicle id="mainline.1" type="cav" route="mainline" depart="2.31" departLane="1" departSpeed="27.77" speedFactor="0.9696" />
    <vehicle id="mainline.2" type="hdv" route="mainline" depart="2.44" departLane="0" departSpeed="27.77" speedFactor="0.91" />
    <vehicle id="mainline.3" type="hdv" route="mainline" depart="3.75" departLane="2" departSpeed="27.77" speedFactor="1.0173" />
    <vehicle id="mainline.4" type="hdv" route="mainline" depart="4.57" departLane="1" departSpeed="27.77" speedFactor="0.9968" />
    <vehicle id="mainline.5" type="hdv" route="mainline" depart="5.11" departLane="1" departSpeed="27.77" speedFactor="1.1767" />
    <vehicle id="mainline.6" type="cav" route="mainline" depart="6.95" departLane="0" departSpeed="27.77" speedFactor="0.9866" />
    <vehicle id="mainline.7" type="cav" route="mainline" depart="10.03" departLane="0" departSpeed="27.77" speedFactor="1.0402" />
    <vehicle id="mainline.8" type="hdv" route="mainline" depart="10.93" departLane="2" departSpeed="27.77" speedFactor="0.9622" />
    <vehicle id="mainline.9" type="cav" route="mainline" depart="10.99" departLane="0" departSpeed="27.77" speedFactor="0.9481" />
    <vehicle id="mainline.10" type="hdv" route="mainline" depart="11.36" departLane="1" departSpeed="27.77" speedFactor="0.8703" />
    <vehicle id="mainline.11" type="cav" route="mainline" depart="14.79" departLane="1" departSpeed="27.77" speedFactor="1.0163" />
    <vehicle id="mainline.12" type="hdv" route="mainline" depart="16.13" departLane="1" departSpeed="27.77" speedFactor="1.07" />
    <vehicle id="mainline.13" type="cav" route="mainline" depart="16.45" departLane="1" departSpeed="27.77" speedFactor="0.9784" />
    <vehicle id="mainline.14" type="hdv" route="mainline" depart="17.13" departLane="0" departSpeed="27.77" speedFactor="0.8414" />
    <vehicle id="mainline.15" type="cav" route="mainline" depart="17.34" departLane="2" departSpeed="27.77" speedFactor="0.9647" />
    <vehicle id="mainline.16" type="hdv" route="mainline" depart="17.65" departLane="2" departSpeed="27.77" speedFactor="0.9945" />
    <vehicle id="mainline.17" type="cav" route="mainline" depart="18.76" departLane="2" departSpeed="27.77" speedFactor="0.9832" />
    <vehicle id="mainline.18" type="hdv" route="mainline" depart="18.97" departLane="2" departSpeed="27.77" speedFactor="0.9142" />
    <vehicle id="mainline.19" type="hdv" route="mainline" depart="19.15" departLane="2" departSpeed="27.77" speedFactor="1.1261" />
    <vehicle id="mainline.20" type="cav" route="mainline" depart="19.17" departLane="0" departSpeed="27.77" speedFactor="0.9667" />
    <vehicle id="mainline.21" type="cav" route="mainline" depart="20.40" departLane="0" departSpeed="27.77" speedFactor="1.0698" />
    <vehicle id="mainline.22" type="hdv" route="mainline" depart="20.60" departLane="0" departSpeed="27.77" speedFactor="0.9433" />
    <vehicle id="mainline.23" type="cav" route="mainline" depart="22.50" departLane="2" departSpeed="27.77" speedFactor="0.9947" />
    <vehicle id="mainline.24" type="cav" route="mainline" depart="27.89" departLane="2" departSpeed="27.77" speedFactor="0.9937" />
    <vehicle id="ramp.0" type="cav" route="ramp" depart="29.33" departLane="0" departSpeed="15.27" speedFactor="0.9618" />
    <vehicle id="mainline.25" type="hdv" route="mainline" depart="30.06" departLane="2" departSpeed="27.77" speedFactor="1.0804" />
    <vehicle id="mainline.26" type="cav" route="mainline" depart="30.60" departLane="0" departSpeed="27.77" speedFactor="0.9448" />
    <vehicle id="mainline.27" type="cav" route="mainline" depart="34.62" departLane="0" departSpeed="27.77" speedFactor="1.0024" />
    <vehicle id="mainline.28" type="hdv" route="mainline" depart="36.74" departLane="0" departSpeed="27.77" speedFactor="1.0943" />
    <vehicle id="ramp.1" type="cav" route="ramp" depart="37.93" departLane="0" departSpeed="15.27" speedFactor="1.006" />
    <vehicle id="mainline.29" type="hdv" route="mainline" depart="38.09" departLane="0" departSpeed="27.77" speedFactor="1.019" />
    <vehicle id="mainline.30" type="hdv" route="mainline" depart="40.04" departLane="2" departSpeed="27.77" speedFactor="0.9426" />
    <vehicle id="mainline.31" type="cav" route="mainline" depart="42.82" departLane="0" departSpeed="27.77" speedFactor="0.915" />
    <vehicle id="mainline.32" type="hdv" route="mainline" depart="44.74" departLane="0" departSpeed="27.77" speedFactor="1.1234" />
    <vehicle id="mainline.33" type="hdv" route="mainline" depart="46.75" departLane="2" departSpeed="27.77" speedFactor="1.049" />
    <vehicle id="mainline.34" type="hdv" route="mainline" depart="50.93" departLane="2" departSpeed="27.77" speedFactor="0.9219" />
    <vehicle id="mainline.35" type="cav" route="mainline" depart="51.37" departLane="1" departSpeed="27.77" speedFactor="1.0024" />
    <vehicle id="ramp.2" type="hdv" route="ramp" depart="52.58" departLane="0" departSpeed="15.27" speedFactor="1.0226" />
    <vehicle id="mainline.36" type="hdv" route="mainline" depart="55.66" departLane="1" departSpeed="27.77" speedFactor="0.9203" />
    <vehicle id="mainline.37" type="cav" route="mainline" depart="55.88" departLane="1" departSpeed="27.77" speedFactor="0.9755" />
    <vehicle id="mainline.38" type="hdv" route="mainline" depart="56.82" departLane="2" departSpeed="27.77" speedFactor="1.1228" />
    <vehicle id="mainline.39" type="hdv" route="mainline" depart="56.95" departLane="0" departSpeed="27.77" speedFactor="1.0696" />
    <vehicle id="mainline.40" type="hdv" route="mainline" depart="59.48" departLane="2" departSpeed="27.77" speedFactor="0.9726" />
    <vehicle id="mainline.41" type="cav" route="mainline" depart="60.00" departLane="2" departSpeed="27.77" speedFactor="0.9552" />
    <vehicle id="mainline.42" type="hdv" route="mainline" depart="62.40" departLane="2" departSpeed="27.77" speedFactor="1.0937" />
    <vehicle id="mainline.43" type="hdv" route="mainline" depart="62.63" departLane="2" departSpeed="27.77" speedFactor="1.0934" />
    <vehicle id="mainline.44" type="cav" route="mainline" depart="64.86" departLane="0" departSpeed="27.77" speedFactor="1.0443" />
    <vehicle id="ramp.3" type="cav" route="ramp" depart="64.89" departLane="0" departSpeed="15.27" speedFactor="0.9817" />
    <vehicle id="mainline.45" type="hdv" route="mainline" depart="65.00" departLane="2" departSpeed="27.77" speedFactor="0.9233" />
    <vehicle id="mainline.46" type="hdv" route="mainline" depart="68.72" departLane="2" departSpeed="27.77" speedFactor="0.9646" />
    <vehicle id="mainline.47" type="hdv" route="mainline" depart="69.56" departLane="0" departSpeed="27.77" speedFactor="1.032" />
</routes>
