# frozen_string_literal: true

# Finds addresses and names in the hosts file, and then in the DNS.
class Resolv
  class ResolvError < StandardError; end
  class ResolvTimeout < Timeout::Error; end

  # The ways to ask a resolver that has getaddresses and getnames.
  module Lookups
    def getaddress(name)
      getaddresses(name).first or raise ResolvError, format(complaints.first, name)
    end

    def getname(address)
      getnames(address).first or raise ResolvError, format(complaints.last, address)
    end

    def each_address(name, &block)
      getaddresses(name).each(&block)
      nil
    end

    def each_name(address, &block)
      getnames(address).each(&block)
      nil
    end
    __yields__('each_address each_name')

    private

    def complaints
      ['no address for %s', 'no name for %s']
    end
  end

  # What an address of either family can do.
  module Address
    attr_reader :address

    def initialize(address)
      @address = address
    end

    def to_s
      return address.bytes.join('.') if address.size == 4

      address.unpack('n*').map { |group| group.to_s(16) }.join(':').sub(/(\A|:)0(:0)+(:|\z)/, '::')
    end

    def to_name
      DNS::Name.create("#{IPAddr.new_ntoh(address).reverse}.")
    end

    def inspect
      "#<#{self.class} #{self}>"
    end

    def ==(other)
      address == other.address
    end
    alias eql? ==

    def hash
      address.hash
    end
  end

  [IPv4, IPv6].each do |family|
    family.include(Address)
    family.define_singleton_method(:create) do |text|
      next text if text.is_a?(family)

      __refuse__("a #{text.class} as an address") unless text.is_a?(String)
      raise ArgumentError, "cannot interpret as #{family.name[-4..]} address: #{text.inspect}" if family::Regex !~ text

      __refuse__('an address with a zone') if text.include?('%')
      new(IPAddr.new(text).hton)
    end
  end

  # The hosts file.
  class Hosts
    include Lookups

    DefaultFileName = '/etc/hosts' # rubocop:disable Naming/ConstantName -- it is Ruby's name

    def initialize(path = DefaultFileName)
      @path = path
    end

    def getaddresses(name)
      rows.select { |row| row.drop(1).include?(name) }.map(&:first).reverse
    end

    def getnames(address)
      rows.select { |row| row.first == address }.flat_map { |row| row.drop(1) }
    end

    # Unlike those of the other resolvers, these give what they found.
    { each_address: :getaddresses, each_name: :getnames }.each do |name, question|
      define_method(name) { |subject, &block| public_send(question, subject).each(&block).then { _1 if _1.any? } }
    end
    __yields__('each_address each_name')

    private

    def rows
      File.readlines(@path).map { |line| line.scrub.sub(/#.*/, '').split }
    end

    def complaints
      ["#{@path} has no name: %s", "#{@path} has no address: %s"]
    end
  end

  def initialize(resolvers = nil)
    @resolvers = resolvers.is_a?(Array) ? resolvers : [Hosts.new, DNS.new(resolvers)]
  end
  __takes__('initialize', Object)

  def getaddresses(name)
    AddressRegex.match?(name) ? [name] : first_answer(:getaddresses, name)
  end

  def getnames(address)
    first_answer(:getnames, address)
  end

  include Lookups
  %i[getaddress getname].each { |name| define_method(name, Lookups.instance_method(name)) }

  # With nothing to yield, Ruby's give the resolvers that they asked.
  { each_address: :getaddresses, each_name: :getnames }.each do |name, question|
    define_method(name) { |subject, &block| public_send(question, subject).each(&block).empty? ? @resolvers : nil }
  end
  __yields__('each_address each_name')

  %i[getaddress getaddresses each_address getname getnames each_name].each do |name|
    define_singleton_method(name) { |subject, &block| new.public_send(name, subject, &block) }
  end

  private

  def first_answer(question, subject)
    @resolvers.lazy.map { |resolver| resolver.public_send(question, subject) }.find(&:any?).to_a.map(&:to_s)
  end
end

require 'resolv/dns'
require 'resolv/records'
