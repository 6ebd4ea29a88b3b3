# frozen_string_literal: true

require 'spec_helper'

# Each example is in a group that names its verdict.
describe 'shop' do
  context 'passed' do
    it { is_expected.to compile.with_all_deps }
    it { is_expected.to contain_class('shop').with_port(80).without_password }
    it { is_expected.to contain_class('shop').with_port('80') }
    it { is_expected.to contain_file('config').with(mode: '0644').with_content(/^os = Linux$/) }
    it { is_expected.to contain_file('config').without_content(/Darwin/).that_notifies('Service[shop]') }
    it { is_expected.to contain_file('config').that_requires(['Package[shop]', 'File[/etc/shop]']) }
    it { is_expected.to contain_service('shop').only_with(ensure: 'running', enable: true) }
    it { is_expected.to contain_service('shop').that_subscribes_to('File[config]') }
    it { is_expected.to contain_shop__site('one').with_aliases([]) }
    it { is_expected.to have_shop__site_resource_count(2) }
    it { is_expected.to have_resource_count(8) }
    it { is_expected.to have_class_count(1) }
    it { should_not contain_file('/etc/shop/password') }
    it { expect(catalogue.resource('notify', 'site two')[:message]).to eq('TWO') }

    context 'with a node, and trusted facts' do
      let(:node) { 'web1.example.test' }
      let(:trusted_facts) { { 'pp_role' => 'web' } }

      it { expect(exported_resources).to contain_notify('member web1.example.test').with_message('web') }
      it { is_expected.not_to contain_notify('member web1.example.test') }
    end

    context 'with a name that is not the title' do
      it { is_expected.not_to contain_file('/etc/shop/shop.conf') }
      it { is_expected.to contain_service('shop').that_subscribes_to('File[/etc/shop/shop.conf]') }
    end

    context 'with Hiera' do
      let(:hiera_config) { 'spec/fixtures/hiera/hiera.yaml' }

      it { is_expected.to contain_class('shop').with_port(81) }
    end

    context 'with a secret' do
      let(:params) { { password: sensitive('hush') } }

      it { is_expected.to contain_file('/etc/shop/password').with_content(sensitive('hush')) }
    end

    context 'with a bad port' do
      let(:params) { { port: 0 } }

      it { is_expected.to compile.and_raise_error(/parameter 'port' expects a Shop::Port/) }
      it { expect { catalogue }.to raise_error(Puppet::PreformattedError, /port/) }
    end

    context 'with a stub that the compile meets' do
      before do
        allow(File).to receive(:exist?).and_call_original
        allow(File).to receive(:exist?).with('/nowhere/quiet').and_return(true)
      end

      let(:pre_condition) { '# a catalog of its own' }

      it { is_expected.to contain_notify('site one').with_message('one') }
    end

    on_supported_os.each do |system, system_facts|
      context "on #{system}" do
        let(:facts) { system_facts }

        it { expect(facts[:os]['family']).to eq('Debian') }
        it { is_expected.to compile }
      end
    end
  end

  context 'failed' do
    it { is_expected.to contain_package('shops') }
    it { is_expected.not_to contain_package('shop') }
    it { is_expected.to contain_file('config').with_content("port = 81\nos = Linux\n") }
    it { is_expected.to contain_file('config').without_mode }
    it { is_expected.to contain_file('config').with_owner('root') }
    it { is_expected.to contain_service('shop').only_with(ensure: 'running') }
    it { is_expected.to contain_service('shop').that_comes_before('Package[shop]') }
    it { is_expected.to contain_package('shop').that_notifies('File[config]') }
    it { is_expected.to have_resource_count(7) }
    it { is_expected.to compile.and_raise_error(/anything/) }

    { 'a cycle' => { loop: true }, 'a value that its type rejects' => { mode: 'wide open' } }.each do |name, given|
      context "with #{name}" do
        let(:params) { given }

        it { is_expected.to compile }
      end
    end

    context 'with a missing dependency' do
      let(:post_condition) { "notify { 'late': require => Package['gone'] }" }

      it { is_expected.to compile.with_all_deps }
    end
  end
end
