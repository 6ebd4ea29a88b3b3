# frozen_string_literal: true

require 'net/http/header'
require 'net/http/request'
require 'net/http/response'
require 'net/http/connection'

module Net
  # A client of one server. Each request has a connection of its own.
  class HTTP
    include HTTPConnection

    # The calls that need no client.
    module Shortcuts
      def start(address, *args, **options, &block)
        options = args.pop if args.last.is_a?(Hash)
        http = new(address, args.first || (options[:use_ssl] && 443), *args.drop(1))
        options.each { |name, value| http.public_send("#{name}=", value) if http.respond_to?("#{name}=") }
        http.start(&block)
      end

      def get(*args)
        get_response(*args).body
      end

      def get_response(uri, path_or_headers = nil, port = nil, &block)
        return new(uri, port).request_get(path_or_headers, &block) if path_or_headers.is_a?(String)

        visit(uri) { |http| http.request_get(uri, path_or_headers, &block) }
      end

      def post(uri, data, headers = nil)
        visit(uri) { |http| http.post(uri, data, headers) }
      end

      def post_form(uri, form)
        request = Post.new(uri)
        request.set_form_data(form)
        request.basic_auth(uri.user, uri.password) if uri.user
        visit(uri) { |http| http.request(request) }
      end

      def default_port
        80
      end

      define_method(:Proxy) do |*proxy|
        Class.new(self) { define_method(:initialize) { |address, port = nil, *| super(address, port, *proxy) } }
      end

      private

      def visit(uri, &block)
        start(uri.hostname, uri.port, use_ssl: uri.scheme == 'https', &block)
      end
    end
    extend Shortcuts

    attr_reader :address, :port
    attr_accessor :open_timeout, :read_timeout, :write_timeout, :ssl_timeout, :keep_alive_timeout, :max_retries

    def initialize(address, port = nil, proxy = :ENV, *details)
      @address = address
      @port = port || 80
      @open_timeout = @read_timeout = @write_timeout = 60
      @keep_alive_timeout = 2
      @max_retries = 1
      @proxy = proxy == :ENV ? [:ENV] : [proxy, details.shift || 80, *details] if proxy
    end

    def inspect
      "#<#{self.class} #{address}:#{port} open=#{started?}>"
    end

    def use_ssl=(wanted)
      wanted = wanted ? true : false
      raise IOError, 'use_ssl value changed, but session already started' if started? && use_ssl? != wanted

      @use_ssl = wanted
    end

    def use_ssl?
      @use_ssl ? true : false
    end

    def started?
      @started ? true : false
    end
    alias active? started?

    def start
      raise IOError, 'HTTP session already opened' if started?

      @socket = connect
      @started = true
      return self unless block_given?

      begin
        yield self
      ensure
        finish if started?
      end
    end

    def finish
      raise IOError, 'HTTP session not yet started' unless started?

      @started = false
      @socket&.close
      @socket = nil
    end

    def request(request, body = nil, &block)
      return start { request(request, body, &block) } unless started?

      request.body = body if body
      exchange(request, &block)
    end

    def send_request(method, path, data = nil, headers = nil)
      request(HTTPGenericRequest.new(method, !data.nil?, method != 'HEAD', path, headers), data)
    end

    %i[Get Head Delete Options].each do |kind|
      define_method(kind.downcase) { |path, headers = nil, &block| pass_body(kind, path, nil, headers, &block) }
    end

    %i[Post Put Patch].each do |kind|
      define_method(kind.downcase) { |path, data, headers = nil, &block| pass_body(kind, path, data, headers, &block) }
    end

    def request_get(path, headers = nil, &block)
      request(Get.new(path, headers), &block)
    end

    def request_head(path, headers = nil, &block)
      request(Head.new(path, headers), &block)
    end

    def request_post(path, data, headers = nil, &block)
      request(Post.new(path, headers), data, &block)
    end

    __takes__('max_retries=', Integer)

    private

    def pass_body(kind, path, data, headers, &block)
      request(HTTP.const_get(kind).new(path, headers), data) { |response| response.read_body(&block) }
    end
  end
end
