# frozen_string_literal: true

class Resolv
  # Asks name servers.
  class DNS
    include Lookups

    Port = 53 # rubocop:disable Naming/ConstantName -- it is Ruby's name

    # Reads resolv.conf.
    class Config
      def initialize(config = nil)
        @config = config.is_a?(Hash) ? config : Config.default_config_hash(*config)
      end

      __takes__('initialize', [Hash, String, NilClass])

      def lazy_initialize
        self
      end

      def nameserver_port
        servers = @config[:nameserver_port] || Array(@config[:nameserver]).map { |address| [address, 53] }
        servers.empty? ? [['0.0.0.0', 53]] : servers
      end

      %i[generate_candidates generate_timeouts inspect resolv single? timeouts=].each do |method|
        define_method(method) { |*| __refuse__("the method Resolv::DNS::Config##{method}") }
      end

      def self.default_config_hash(path = '/etc/resolv.conf')
        File.exist?(path) ? parse_resolv_conf(path) : {}
      end

      def self.parse_resolv_conf(path)
        config = { nameserver: [], search: nil, ndots: 1 }
        File.foreach(path) { |line| read_line(config, *line.scrub.sub(/[#;].*/, '').split) }
        config
      end

      def self.read_line(config, keyword = nil, *words)
        return if words.empty?

        case keyword
        when 'nameserver' then config[:nameserver] += words
        when 'domain' then config[:search] = words.first(1)
        when 'search' then config[:search] = words
        when 'options' then words.grep(/\Andots:(\d+)\z/) { config[:ndots] = Regexp.last_match(1).to_i }
        end
      end
    end

    def self.open(*args)
      block_given? ? yield(new(*args)) : new(*args)
    end

    def initialize(config = nil)
      @config = config.is_a?(Hash) ? config : Config.default_config_hash(*config)
    end

    def timeouts=(seconds)
      is_valid = Array(seconds).all? { |each| each.is_a?(Numeric) && each.positive? }
      raise ArgumentError, "#{seconds.inspect} is not a positive number of seconds" unless is_valid

      @timeouts = seconds
    end

    def close; end

    def getaddresses(name)
      # Ruby asks for IPv6 only on a host that could reach such an address.
      routed = Socket.ip_address_list.any? { |own| own.ipv6? && !own.ipv6_loopback? && !own.ipv6_linklocal? }
      [Resource::IN::A, *(Resource::IN::AAAA if routed)].flat_map { |kind| getresources(name, kind) }.map(&:address)
    end

    def getnames(address)
      family = [IPv4, IPv6].find { |candidate| candidate::Regex.match?(address.to_s) }
      raise ResolvError, "cannot interpret as address: #{address}" unless family

      getresources(family.create(address.to_s).to_name, Resource::IN::PTR).map(&:name)
    end

    def getresource(name, kind)
      getresources(name, kind).first or raise ResolvError, format(complaints.first, name)
    end

    def getresources(name, kind)
      candidates(Name.create(name)).each do |candidate|
        records = ask(candidate, kind::TYPE) or break
        found = records.filter_map { |type, ttl, fields| kind.read(ttl, fields) if type == kind::TYPE }
        return found unless found.empty?
      end
      []
    end

    def each_resource(name, kind, &block)
      getresources(name, kind).each(&block)
      nil
    end
    __yields__('each_resource')
    __takes__('initialize', [Hash, String, NilClass])
    __takes__('timeouts=', [Numeric, Array, NilClass])

    private

    def complaints
      ['DNS result has no information for %s'] * 2
    end

    def candidates(name)
      return [name.to_s] if name.absolute?

      searched = Array(@config[:search] || Socket.gethostname[/\.(.*)/, 1]).map { |domain| "#{name}.#{domain}" }
      name.length > @config.fetch(:ndots, 1) ? [name.to_s, *searched] : [*searched, name.to_s]
    end

    def ask(name, type)
      Array(@timeouts || [5, 10, 20, 40]).product(servers).each do |seconds, (host, port)|
        records = Resolv.__ask__(host, port || Port, name, type, seconds)
        return records if records
      end
      raise ResolvError, "DNS resolv timeout: #{name}" if @config[:raise_timeout_errors]
    end

    def servers
      listed = @config[:nameserver_port] || Array(@config[:nameserver]).map { |host| [host] }
      listed.empty? ? [['127.0.0.1']] : listed
    end
  end
end
