# frozen_string_literal: true

module Net
  # A request with any method.
  class HTTPGenericRequest
    include HTTPHeader

    attr_reader :method, :path, :uri
    attr_accessor :body, :body_stream

    def initialize(method, has_body, expects_body, target, headers = nil)
      @method = method
      @has_body = has_body
      @expects_body = expects_body
      self.target = target
      initialize_http_header(headers)
      self['accept'] ||= '*/*'
      self['user-agent'] ||= 'Ruby'
      self['host'] ||= @uri.authority if @uri
    end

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
      ["#{method} #{origin}#{path} HTTP/1.1", *each_capitalized.map { |pair| pair.join(': ') }, '', ''].join("\r\n")
    end

    def write_body(socket)
      return socket.write(body || '') unless body_stream

      __refuse__('a request in chunks') unless content_length
      IO.copy_stream(body_stream, socket)
    end

    private

    def describe_body
      self.content_length = (body || '').bytesize unless body_stream
      self['content-type'] ||= 'application/x-www-form-urlencoded'
    end

    def target=(target)
      @uri = target.dup if target.is_a?(URI)
      raise ArgumentError, 'no HTTP request path given' unless target

      @path = @uri ? @uri.request_uri : target.dup
      raise ArgumentError, 'HTTP request path is empty' if path.empty?
      raise ArgumentError, 'A Request-Line must not contain CR or LF' if path.match?(/[\r\n]/)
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
