# frozen_string_literal: true

# An IP address with a port, or the hardware address of an interface.
class Addrinfo
  attr_reader :afamily, :socktype, :protocol
  alias pfamily afamily

  def self.getaddrinfo(host, port, family = nil, socktype = nil)
    Socket.getaddrinfo(host, port, family, socktype).map { |row| new(*row.values_at(3, 1, 4, 5, 6)) }
  end

  def self.ip(host)
    new(*Socket.getaddrinfo(host, nil).first.values_at(3, 1, 4), 0, 0)
  end

  def self.tcp(host, port)
    getaddrinfo(host, port, nil, :STREAM).first
  end

  port = [Integer, String, NilClass]
  filter = [Integer, Symbol, String, NilClass]
  singleton_class.__takes__('ip', String)
  singleton_class.__takes__('tcp', String, port)
  singleton_class.__takes__('getaddrinfo', String, port, filter, filter)

  def initialize(address, *numbers)
    __refuse__('Addrinfo.new') unless numbers.size == 4
    @address = address
    @port, @afamily, @socktype, @protocol = numbers
  end

  def ip?
    afamily != Socket::AF_PACKET
  end

  def ip_address
    ip_unpack.first
  end

  def ip_port
    ip_unpack.last
  end

  def ip_unpack
    raise SocketError, 'need IPv4 or IPv6 address' unless ip?

    [@address.dup, @port]
  end

  {
    ipv4?: %w[0.0.0.0/0], ipv4_loopback?: %w[127.0.0.0/8], ipv4_multicast?: %w[224.0.0.0/4],
    ipv4_private?: %w[10.0.0.0/8 172.16.0.0/12 192.168.0.0/16], ipv6?: %w[::/0], ipv6_loopback?: %w[::1],
    ipv6_linklocal?: %w[fe80::/10], ipv6_multicast?: %w[ff00::/8], ipv6_unique_local?: %w[fc00::/7],
    ipv6_sitelocal?: %w[fec0::/10], ipv6_unspecified?: %w[::], ipv6_v4mapped?: %w[::ffff:0:0/96]
  }.each do |test, networks|
    define_method(test) { ip? && networks.any? { |network| IPAddr.new(network).include?(without_zone) } }
  end

  private

  def without_zone
    IPAddr.new(@address[/[^%]*/])
  end
end
