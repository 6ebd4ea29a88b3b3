# frozen_string_literal: true

# An IP address with a port.
class Addrinfo
  attr_reader :ip_address, :ip_port, :afamily, :socktype, :protocol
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

  def initialize(address, *numbers)
    __refuse__('Addrinfo.new') unless numbers.size == 4
    @ip_address = address
    @ip_port, @afamily, @socktype, @protocol = numbers
  end

  def ip?
    true
  end

  def ip_unpack
    [ip_address, ip_port]
  end

  {
    ipv4?: %w[0.0.0.0/0], ipv4_loopback?: %w[127.0.0.0/8], ipv4_multicast?: %w[224.0.0.0/4],
    ipv4_private?: %w[10.0.0.0/8 172.16.0.0/12 192.168.0.0/16], ipv6?: %w[::/0], ipv6_loopback?: %w[::1],
    ipv6_linklocal?: %w[fe80::/10], ipv6_multicast?: %w[ff00::/8], ipv6_unique_local?: %w[fc00::/7]
  }.each do |test, networks|
    define_method(test) { networks.any? { |network| IPAddr.new(network).include?(IPAddr.new(ip_address)) } }
  end
end
