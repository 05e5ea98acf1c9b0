<?xml version='1.0' encoding='utf-8'?>
<routes xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="http://sumo.dlr.de/xsd/routes_file.xsd">
    <vType id="hdv" carFollowModel="Krauss" laneChangeModel="LC2013" tau="2.0" minGap="2.5" accel="2.5" decel="4.5" sigma="0.5" length="4.5" width="1.8" />
    <vType id="cav" carFollowModel="Krauss" laneChangeModel="LC2013" tau="1.5" minGap="1.5" accel="3.0" decel="3.5" sigma="0.0" length="4.5" width="1.8" />
    <route id="mainline" edges="upstream merge downstream" />
    <route id="ramp" edges="queue ramp merge downstream" />
    <vehicle id="mainline.0" type="hdv" route="mainline" depart="0.62" departLane="0" departSpeed="27.77" speedFactor="1.0938" />
    <vehicle id="ramp.0" type="hdv" route="ramp" depart="1.67" departLane="0" departSpeed="15.27" speedFactor="1.0014" />
    <vehicle id="mainline.1" type="hdv" route="mainline" depart="1.81" departLane="0" departSpeed="27.77" speedFactor="0.9215" />
    <vehicle id="mainline.2" type="hdv" route="mainline" depart="1.95" departLane="1" departSpeed="27.77" speedFactor="1.0874" />
    <vehicle id="mainline.3" type="cav" route="mainline" depart="4.19" departLane="1" departSpeed="27.77" speedFactor="0.9165" />
    <vehicle id="mainline.4" type="cav" route="mainline" depart="4.58" departLane="2" departSpeed="27.77" speedFactor="1.0539" />
    <vehicle id="mainline.5" type="cav" route="mainline" depart="6.33" departLane="1" departSpeed="27.77" speedFactor="0.9371" />
    <vehicle id="ramp.1" type="hdv" route="ramp" depart="7.43" departLane="0" departSpeed="15.27" speedFactor="1.0668" />
    <vehicle id="mainline.6" type="cav" route="mainline" depart="7.83" departLane="2" departSpeed="27.77" speedFactor="1.0177" />
    <vehicle id="ramp.2" type="hdv" route="ramp" depart="8.63" departLane="0" departSpeed="15.27" speedFactor="1.0121" />
    <vehicle id="mainline.7" type="cav" route="mainline" depart="10.66" departLane="1" departSpeed="27.77" speedFactor="1.0285" />
    <vehicle id="ramp.3" type="hdv" route="ramp" depart="15.84" departLane="0" departSpeed="15.27" speedFactor="1.0541" />
    <vehicle id="mainline.8" type="cav" route="mainline" depart="20.46" departLane="2" departSpeed="27.77" speedFactor="0.9536" />
    <vehicle id="ramp.4" type="hdv" route="ramp" depart="21.97" departLane="0" departSpeed="15.27" speedFactor="1.0301" />
    <vehicle id="mainline.9" type="hdv" route="mainline" depart="23.32" departLane="1" departSpeed="27.77" speedFactor="1.0679" />
    <vehicle id="ramp.5" type="cav" route="ramp" depart="23.69" departLane="0" departSpeed="15.27" speedFactor="0.9956" />
    <vehicle id="mainline.10" type="cav" route="mainline" depart="26.78" departLane="0" departSpeed="27.77" speedFactor="0.9681" />
    <vehicle id="mainline.11" type="hdv" route="mainline" depart="27.46" departLane="2" departSpeed="27.77" speedFactor="0.9757" />
    <vehicle id="mainline.12" type="hdv" route="mainline" depart="27.83" departLane="2" departSpeed="27.77" speedFactor="1.0068" />
    <vehicle id="mainline.13" type="cav" route="mainline" depart="28.97" departLane="0" departSpeed="27.77" speedFactor="1.0377" />
    <vehicle id="mainline.14" type="hdv" route="mainline" depart="30.45" departLane="0" departSpeed="27.77" speedFactor="0.8912" />
    <vehicle id="mainline.15" type="hdv" route="mainline" depart="32.20" departLane="1" departSpeed="27.77" speedFactor="1.1026" />
    <vehicle id="mainline.16" type="cav" route="mainline" depart="32.26" departLane="0" departSpeed="27.77" speedFactor="0.9818" />
    <vehicle id="mainline.17" type="cav" route="mainline" depart="32.26" departLane="0" departSpeed="27.77" speedFactor="0.9808" />
    <vehicle id="mainline.18" type="hdv" route="mainline" depart="32.63" departLane="2" departSpeed="27.77" speedFactor="0.9516" />
    <vehicle id="mainline.19" type="hdv" route="mainline" depart="32.83" departLane="0" departSpeed="27.77" speedFactor="0.9941" />
    <vehicle id="mainline.20" type="cav" route="mainline" depart="34.41" departLane="2" departSpeed="27.77" speedFactor="1.0725" />
    <vehicle id="mainline.21" type="cav" route="mainline" depart="34.68" departLane="1" departSpeed="27.77" speedFactor="1.0223" />
    <vehicle id="mainline.22" type="cav" route="mainline" depart="34.77" departLane="0" departSpeed="27.77" speedFactor="0.9694" />
    <vehicle id="mainline.23" type="hdv" route="mainline" depart="35.03" departLane="1" departSpeed="27.77" speedFactor="1.02" />
    <vehicle id="mainline.24" type="hdv" route="mainline" depart="35.56" departLane="1" departSpeed="27.77" speedFactor="1.0847" />
    <vehicle id="mainline.25" type="hdv" route="mainline" depart="35.94" departLane="0" departSpeed="27.77" speedFactor="0.9618" />
    <vehicle id="mainline.26" type="hdv" route="mainline" depart="36.66" departLane="1" departSpeed="27.77" speedFactor="0.8718" />
    <vehicle id="mainline.27" type="cav" route="mainline" depart="38.03" departLane="1" departSpeed="27.77" speedFactor="0.9848" />
    <vehicle id="mainline.28" type="hdv" route="mainline" depart="38.73" departLane="1" departSpeed="27.77" speedFactor="1.0069" />
    <vehicle id="mainline.29" type="cav" route="mainline" depart="42.51" departLane="1" departSpeed="27.77" speedFactor="0.9858" />
    <vehicle id="mainline.30" type="cav" route="mainline" depart="43.38" departLane="1" departSpeed="27.77" speedFactor="1.0624" />
    <vehicle id="mainline.31" type="cav" route="mainline" depart="46.89" departLane="1" departSpeed="27.77" speedFactor="0.9799" />
    <vehicle id="mainline.32" type="cav" route="mainline" depart="48.16" departLane="0" departSpeed="27.77" speedFactor="1.1" />
    <vehicle id="mainline.33" type="cav" route="mainline" depart="53.49" departLane="2" departSpeed="27.77" speedFactor="0.9642" />
    <vehicle id="mainline.34" type="hdv" route="mainline" depart="54.41" departLane="0" departSpeed="27.77" speedFactor="1.1495" />
    <vehicle id="mainline.35" type="hdv" route="mainline" depart="55.73" departLane="1" departSpeed="27.77" speedFactor="1.0517" />
    <vehicle id="mainline.36" type="hdv" route="mainline" depart="57.59" departLane="1" departSpeed="27.77" speedFactor="1.124" />
    <vehicle id="mainline.37" type="cav" route="mainline" depart="57.77" departLane="2" departSpeed="27.77" speedFactor="0.9727" />
    <vehicle id="mainline.38" type="hdv" route="mainline" depart="58.07" departLane="2" departSpeed="26.66" speedFactor="0.8" />
    <vehicle id="mainline.39" type="cav" route="mainline" depart="61.08" departLane="2" departSpeed="27.77" speedFactor="1.0321" />
    <vehicle id="mainline.40" type="hdv" route="mainline" depart="63.00" departLane="1" departSpeed="27.77" speedFactor="1.0039" />
    <vehicle id="mainline.41" type="hdv" route="mainline" depart="65.53" departLane="0" departSpeed="27.77" speedFactor="0.9701" />
    <vehicle id="mainline.42" type="hdv" route="mainline" depart="66.27" departLane="1" departSpeed="26.66" speedFactor="0.8" />
    <vehicle id="mainline.43" type="cav" route="mainline" depart="66.96" departLane="0" departSpeed="27.77" speedFactor="1.0054" />
    <vehicle id="mainline.44" type="cav" route="mainline" depart="69.27" departLane="0" departSpeed="27.77" speedFactor="0.9723" />
</routes>
