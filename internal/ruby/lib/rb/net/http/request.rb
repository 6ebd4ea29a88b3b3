# frozen_string_literal: true

module Net
  # A request with any method.
  class HTTPGenericRequest
    include HTTPHeader

    COMPRESSIONS = 'gzip;q=1.0,deflate;q=0.6,identity;q=0.3'
    private_constant :COMPRESSIONS

    attr_reader :method, :path, :uri, :body, :body_stream, :decode_content

    def initialize(method, has_body, expects_body, target, headers = nil)
      @method = method
      @has_body = has_body
      @expects_body = expects_body
      self.target = target
      initialize_http_header(headers)
      offer_compression(headers.to_h.keys)
      { 'accept' => '*/*', 'user-agent' => 'Ruby', 'host' => @uri&.authority }.each { |name, text| self[name] ||= text }
    end

    # Code that names the encodings itself gets the body as it comes.
    def []=(name, value)
      @decode_content = false if name.downcase == 'accept-encoding'
      super
    end

    def body=(text)
      @body_stream = nil
      @body = text
    end

    def body_stream=(stream)
      @body = nil
      @body_stream = stream
    end

    __takes__('initialize', ->(verb) { verb.is_a?(String) && verb.match?(/\A\S+\z/) }, Object, Object, Object, Object)

    def inspect
      "#<#{self.class} #{method}>"
    end

    def request_body_permitted?
      @has_body
    end

    def response_body_permitted?
      @expects_body
    end

    # Gives all that is sent before the body.
    def wire_text(origin, host)
      self['host'] ||= host
      describe_body if @has_body || body || body_stream
      ["#{method} #{origin}#{path} HTTP/1.1", *each_capitalized.map { |*pair| pair.join(': ') }, '', ''].join("\r\n")
    end

    def write_body(socket)
      body_stream ? IO.copy_stream(body_stream, socket) : socket.write(body || '')
    end

    private

    # The URI of a request comes to say where it was sent.
    def aim_at(port)
      return unless uri

      uri.host = self['host'].sub(/:\d*\z/, '') if key?('host')
      uri.port = port
    end

    def offer_compression(names)
      is_chosen = names.any? { |name| %w[accept-encoding range].include?(name.downcase) }
      @decode_content = @expects_body && !is_chosen ? true : false
      put('accept-encoding', COMPRESSIONS) unless is_chosen
    end

    def supply(text)
      raise ArgumentError, 'both of body argument and HTTPRequest#body set' if body || body_stream

      self.body = text
    end

    def describe_body
      __refuse__('a request in chunks') if body_stream && (key?('transfer-encoding') || !content_length)
      self.content_length = (@body ||= +'').bytesize unless body_stream
      delete('transfer-encoding')
      self['content-type'] ||= 'application/x-www-form-urlencoded'
    end

    def target=(target)
      raise ArgumentError, 'no HTTP request path given' unless target

      @path = path_of(target)
      raise ArgumentError, 'HTTP request path is empty' if path.empty?
      raise ArgumentError, 'A Request-Line must not contain CR or LF' if path.match?(/[\r\n]/)
    end

    def path_of(target)
      return target.dup if target.is_a?(String)

      __refuse__("a #{target.class} as the path of a request") unless target.is_a?(URI)
      raise ArgumentError, 'not an HTTP URI' unless target.is_a?(URI::HTTP)
      raise ArgumentError, 'no host component for URI' if target.host.to_s.empty?

      @uri = target.dup
      uri.request_uri
    end
  end

  # A request whose class says its method.
  class HTTPRequest < HTTPGenericRequest
    def initialize(target, headers = nil)
      kind = self.class
      super(kind::METHOD, kind::REQUEST_HAS_BODY, kind::RESPONSE_HAS_BODY, target, headers)
    end
  end

  # The classes of the usual methods.
  class HTTP
    %w[Get Head Post Put Patch Delete Options Trace].each do |name|
      kind = const_set(name, Class.new(HTTPRequest))
      kind.const_set(:METHOD, name.upcase)
      kind.const_set(:REQUEST_HAS_BODY, %w[Post Put Patch].include?(name))
      kind.const_set(:RESPONSE_HAS_BODY, name != 'Head')
    end
  end
end
