<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS on loopback alone. ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST still listens on every interface. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>loopback</transport_id>
        <type>UDPv4</type>
        <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
        <maxInitialPeersRange>32</maxInitialPeersRange>
      </transport_descriptor>
      <transport_descriptor>
        <transport_id>memory</transport_id>
        <type>SHM</type>
        <!-- Room for several sets of 640x480 images; the default holds less than one image. -->
        <segment_size>12582912</segment_size>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="uavnav" is_default_profile="true">
      <rtps>
        <userTransports><transport_id>memory</transport_id><transport_id>loopback</transport_id></userTransports>
        <useBuiltinTransports>false</useBuiltinTransports>
        <builtin>
          <metatrafficUnicastLocatorList><locator><udpv4><address>127.0.0.1</address></udpv4></locator></metatrafficUnicastLocatorList>
          <initialPeersList>
            <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
          </initialPeersList>
        </builtin>
      </rtps>
    </participant>
  </profiles>
</dds>
