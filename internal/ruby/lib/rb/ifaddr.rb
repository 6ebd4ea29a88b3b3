# frozen_string_literal: true

# The interfaces of this host, and their addresses.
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

  def self.ip_address_list
    getifaddrs.filter_map(&:addr).select(&:ip?)
  end
end
