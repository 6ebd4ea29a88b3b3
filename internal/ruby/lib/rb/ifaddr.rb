# frozen_string_literal: true

# The interfaces of this host, their addresses, and its names.
class Socket
  # An interface, or one of its addresses.
  class Ifaddr
    attr_reader :name, :ifindex, :flags, :addr, :netmask

    private_class_method :new

    def initialize(row)
      @name, @ifindex, @flags, family, *texts = row
      @addr, @netmask, @peer = texts.map { |text| text && Addrinfo.new(text, 0, family, 0, 0) }
    end

    def broadaddr
      @peer if flags.anybits?(IFF_BROADCAST)
    end

    def dstaddr
      @peer if flags.anybits?(IFF_POINTOPOINT)
    end

    def inspect
      __refuse__('the method Socket::Ifaddr#inspect')
    end
  end

  def self.getifaddrs
    __interfaces__.map { |row| Ifaddr.__send__(:new, row) }
  end

  # Facts find the host's full name so. Where the hosts file does not settle it, the C library's answer is not known.
  def self.gethostbyname(host)
    hosts = Resolv::Hosts.new
    address, *others = hosts.getaddresses(host)
    is_settled = others.empty? && Resolv::IPv4::Regex.match?(address)
    __refuse__('Socket.gethostbyname of a name that has no single IPv4 line in the hosts file') unless is_settled
    name, *aliases = hosts.__send__(:rows).find { |row| row.drop(1).include?(host) }.drop(1).map(&:b)
    [name, aliases, AF_INET, IPAddr.new(address).hton]
  end

  def self.ip_address_list
    getifaddrs.filter_map(&:addr).select(&:ip?)
  end
end
