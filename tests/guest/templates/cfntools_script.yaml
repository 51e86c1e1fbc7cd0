AWSTemplateFormatVersion: "2010-09-09"
Resources:
  Handle: {Type: AWS::CloudFormation::WaitConditionHandle}
  Wait:
    Type: AWS::CloudFormation::WaitCondition
    Properties: {Handle: {Ref: Handle}, Timeout: 1800}
  server:
    Type: AWS::EC2::Instance
    Metadata:
      AWS::CloudFormation::Init:
        config:
          files:
            /root/from-metadata: {content: written by cfn-init, mode: "000600"}
    Properties:
      ImageId: cirros
      InstanceType: m1.tiny
      UserData:
        Fn::Base64:
          Fn::Join:
            - ""
            - - "#!/bin/bash\n"
              - "echo said héllo\n"
              - "/opt/aws/bin/cfn-init\n"
              # Without --id, cfn-signal would ask the metadata address for one.
              - "/opt/aws/bin/cfn-signal -e $? --id guest --data 'all done' '"
              - {Ref: Handle}
              - "'\n"
Outputs:
  Signals: {Value: {Fn::GetAtt: [Wait, Data]}}
